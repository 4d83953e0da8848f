"""Agreement for each annotator, each pair of annotators, each pair of labels, and over time."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from manyvoices.agreement.coefficients import alpha_of, signature_settings
from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.estimates import EstimateRequest, estimate, value_of
from manyvoices.results import Resampling, Result
from manyvoices.stats.alpha import why_undefined
from manyvoices.stats.arrays import Floats
from manyvoices.stats.categorical import ranked
from manyvoices.stats.codes import MOST_LABELS, Codes
from manyvoices.stats.distances import MOST_EXACT, dissent, distance_for, distance_to_some
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import Statistic

# Alpha is recomputed for each annotator left out, until this many values have been read in all.
LEAVE_OUT_BUDGET = 10_000_000
MAP_SIZE = 45
FEWEST_SHARED = 5
PERIODS = 8


@dataclass(frozen=True)
class AnnotatorAgreement:
    name: str
    judgements: int
    # Like kappa against everybody else, so 0 for somebody who always gives the commonest label.
    with_others: float | None
    alpha_without: float | None


@dataclass(frozen=True)
class PairwiseKappas:
    """Cohen's kappa for each two annotators, ordered so that similar ones are neighbours."""

    names: list[str]
    kappa: list[list[float | None]]
    shared: list[list[int]]


def distances(codes: Codes) -> tuple[Floats, Floats]:
    """Returns each pairable entry's mean distance to the rest of its unit, and to all values."""
    codes, distance = codes.pairable, distance_for(codes)
    to_all = distance.against(codes.counts.sum(axis=0)[:, None])[:, 0] / (len(codes.unit) - 1)
    return dissent(codes, distance), to_all[codes.value]


def annotator_agreements(coded: CodedVariable) -> list[AnnotatorAgreement]:
    """Lists those who agree least first. In a large study only the busiest get `alpha_without`."""
    codes, size = coded.codes, len(coded.codes.annotators)
    loads = np.bincount(codes.annotator, minlength=size)
    if why_undefined(codes):
        return [
            AnnotatorAgreement(codes.annotators[n], int(loads[n]), None, None) for n in range(size)
        ]
    paired, (own, to_all) = codes.pairable, distances(codes)
    near, chance = (np.bincount(paired.annotator, x, size) for x in (own, to_all))
    # Marks cost far more than labels, and any call has a cost of its own.
    cost = (len(codes.unit) + 5000) * (20 if coded.texts else 1)
    busiest = np.argsort(-loads, kind="stable")[: LEAVE_OUT_BUDGET // cost]
    without = {n: value_of(alpha_of(coded, np.arange(size) != n)) for n in busiest.tolist()}
    rows = [
        AnnotatorAgreement(
            name,
            int(loads[n]),
            1 - near[n] / chance[n] if chance[n] else None,
            without.get(n),
        )
        for n, name in enumerate(codes.annotators)
    ]
    return sorted(rows, key=lambda x: (x.with_others is None, x.with_others))


def pairwise_kappas(codes: Codes) -> PairwiseKappas | None:
    if why_undefined(codes) or (len(codes.values) > MOST_EXACT and codes.level in ("set", "ratio")):
        return None
    distance, firsts = distance_for(codes), codes.only(~codes.is_repeat).pairable
    loads = np.bincount(firsts.annotator, minlength=len(codes.annotators))
    busiest = np.sort(np.argsort(-loads, kind="stable")[: min(MAP_SIZE, np.count_nonzero(loads))])
    judged = [
        (firsts.unit[mine], firsts.value[mine]) for mine in (firsts.annotator == n for n in busiest)
    ]
    kappa, shared = np.full((len(judged),) * 2, np.nan), np.zeros((len(judged),) * 2, dtype=int)
    for a, b in zip(*np.triu_indices(len(judged), 1), strict=True):
        _, one, other = np.intersect1d(judged[a][0], judged[b][0], True, True)
        shared[a, b] = shared[b, a] = len(one)
        if len(one) >= FEWEST_SHARED:
            x, y = judged[a][1][one], judged[b][1][other]
            totals = np.bincount(y, minlength=len(codes.values))[:, None].astype(float)
            if (chance := distance.against(totals)[x].sum() / len(x)) > 1e-12:
                kappa[a, b] = kappa[b, a] = 1 - distance.between(x, y).sum() / chance
    if np.isnan(kappa).all():
        return None
    shown = np.flatnonzero(~np.isnan(kappa).all(axis=0))
    order = shown[_alike_together(kappa[shown][:, shown])]
    cells = [[None if np.isnan(x) else float(x) for x in row] for row in kappa[order][:, order]]
    return PairwiseKappas(
        [codes.annotators[n] for n in busiest[order]], cells, shared[order][:, order].tolist()
    )


def _alike_together(kappa: Floats) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list, linkage

    apart = 1 - np.where(np.isnan(kappa), np.nanmean(kappa), kappa)
    tree = linkage(apart[np.triu_indices(len(apart), 1)].clip(0), "average", optimal_ordering=True)
    return np.asarray(leaves_list(tree))


def confusions(coded: CodedVariable, most: int = 6) -> list[tuple[str, str, float]]:
    """Returns the commonest pairs of labels in disagreements, with their share of all of them."""
    codes = coded.codes
    if coded.texts or len(codes.values) < 3 or (codes.ordered and len(codes.values) > MOST_LABELS):
        return []
    keys, sums = _confusion_weights(codes)
    return [
        (
            *(coded.label(codes.values[x]) for x in divmod(keys[n], len(codes.values))),
            sums[n] / sums.sum(),
        )  # type: ignore[misc]
        for n in np.argsort(-sums, kind="stable")[:most]
        if sums[n]
    ]


def _confusion_weights(codes: Codes) -> tuple[np.ndarray, Floats]:
    """Returns a number for each pair of values that meet in a unit, and that pair's weight."""
    first, second = codes.pairs()
    # As in alpha, a unit weighs by its values and not by its pairs.
    weights = (1 / np.maximum(codes.sizes - 1, 1))[codes.unit][first]
    first, second = codes.value[first], codes.value[second]
    weights[first == second] = 0
    keys = np.minimum(first, second, dtype=np.int64) * len(codes.values)
    keys += np.maximum(first, second)
    del first, second  # There are millions of pairs.
    keys, place = ranked(keys)
    return keys, np.bincount(place, weights, len(keys)).astype(float)


def agreement_over_time(coded: CodedVariable, resampling: Resampling) -> list[tuple[float, Result]]:
    """Returns the median time and the agreement of periods with equally many values."""
    codes = coded.codes.pairable
    if codes.time is not None:
        codes = codes.only(~np.isnan(codes.time)).pairable
    periods = min(PERIODS, len(codes.unit) // 20)
    if why_undefined(codes) or periods < 2 or codes.time is None or len(np.unique(codes.time)) < 16:
        return []
    edges = np.quantile(codes.time, np.linspace(0, 1, periods + 1)[1:-1])
    period, apart = np.searchsorted(edges, codes.time), np.array(distances(codes))
    item, shape = codes.item_of[codes.unit], (len(codes.items), 2)
    requests, times = list[EstimateRequest](), []
    for number in np.unique(period):
        in_period = period == number
        rows, columns = np.tile(item[in_period], 2), np.repeat([0, 1], in_period.sum())
        parts = sparse.csr_array((apart[:, in_period].ravel(), (rows, columns)), shape)
        mean = Statistic(
            parts,
            lambda sums: 1 - sums[0] / sums[1],
            len(np.unique(item[in_period])),
            influences=partial(_influences_in_period, codes, apart, in_period),
        )
        requests.append(EstimateRequest("agreement_in_period", str(len(requests) + 1), mean))
        times.append(float(np.median(codes.time[in_period])))
    return list(
        zip(
            times,
            estimate(requests, signature_settings(coded), resampling, coded.named),
            strict=True,
        )
    )


def _influences_in_period(
    codes: Codes, apart: Floats, in_period: np.ndarray, slopes: Floats
) -> Influences:
    """An entry affects the figure by being in the period, or by sharing a unit with one that is."""
    touched = np.flatnonzero((np.bincount(codes.unit, apart[1] * in_period) > 0)[codes.unit])
    unit, own = codes.unit[touched], apart[:, touched] * in_period[touched]
    size = codes.sizes[unit]
    before = np.array([np.bincount(unit, x)[unit] for x in own])
    after = before - own
    to_period = distance_to_some(codes, distance_for(codes), in_period)[touched]
    after[0] = (after[0] * (size - 1) - to_period) / np.maximum(size - 2, 1)
    lost = before - after * (size > 2)
    weight = lost[1] / (apart[1] * in_period).sum()
    return Influences(codes.item_of[unit], codes.annotator[touched], slopes @ lost, weight)
