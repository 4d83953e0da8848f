"""Scores systems on ratings (Hou, Kovashka and Li, EMNLP 2025).

Three tasks: modelling each item's distribution, ordering pairs of items, and predicting where
people disagree. Each score stands beside a baseline and a ceiling.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from manyvoices.agreement.coefficients import signature_settings
from manyvoices.agreement.variables import CodedVariable, as_text
from manyvoices.errors import listed
from manyvoices.inference.common_items import CommonItems, common_items
from manyvoices.inference.divergence_ranking import (
    BASELINE,
    RESCALED_TOTAL,
    DivergenceRanking,
    rescaled,
)
from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.influences import Omissions, pool_slopes
from manyvoices.scoring.ratings.paired import paired_tests
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes
from manyvoices.stats.distribution_shape import means_and_spreads
from manyvoices.stats.divergence import kl_by_row, sampling_kl
from manyvoices.stats.ranks import moments, ordered_pairs, pair_share, spearman
from manyvoices.stats.split_half import ceiling
from manyvoices.stats.statistic import NOT_NEGATIVE, Estimate, Statistic, Undefined, mean_of
from manyvoices.text.strings import counted

# Two items are a pair when people's means are further apart than this.
GAP = 0.5
FILL_GAPS = "Add the missing outputs to compare them on all."
NO_PAIRS = f"No two items have means more than {GAP} apart."


@dataclass(frozen=True)
class _Predictions:
    """One system's predictions in the order of the items, with NaN where it has none."""

    counts: Floats | None
    mean: Floats
    spread: Floats
    stated: bool
    # Each direct choice: two items, and how often the first and the second was chosen.
    choices: Floats


@dataclass(frozen=True)
class _CommonByTask:
    """The items that systems are compared on, which differ by what each task needs."""

    divergence: CommonItems
    means: CommonItems
    spreads: CommonItems
    choices: CommonItems

    @classmethod
    def of(cls, codes: Codes, predicted: Mapping[str, _Predictions]) -> Self:
        def where(has: Callable[[_Predictions], Iterable[object]]) -> CommonItems:
            return common_items(
                {name: compress(codes.items, has(own)) for name, own in predicted.items()}
            )

        return cls(
            where(lambda own: () if own.counts is None else own.counts.sum(axis=1) > 0),
            where(lambda own: np.isfinite(own.mean)),
            where(lambda own: np.isfinite(own.spread)),
            common_items({name: _pairs(codes, own) for name, own in predicted.items()}, "pair"),
        )

    def note(self, feedback: ProgressReporter) -> None:
        for each in (self.divergence, self.means, self.choices):
            each.note(feedback, FILL_GAPS)
        if self.spreads.uneven and self.spreads.covered != self.means.covered:
            step = "A spread needs two ratings of the item, or a stated disagreement."
            feedback.note(f"For disagreement: {self.spreads.explanation(step)}")

    def limit(self, codes: Codes, own: _Predictions) -> _Predictions:
        def among(common: CommonItems) -> NDArray[np.bool_]:
            return np.array([item in common.items for item in codes.items])

        return replace(
            own,
            counts=None if own.counts is None else own.counts * among(self.divergence)[:, None],
            mean=np.where(among(self.means), own.mean, np.nan),
            spread=np.where(among(self.spreads), own.spread, np.nan),
            choices=own.choices[[pair in self.choices.items for pair in _pairs(codes, own)]],
        )

    def of_score(self, result: Result | EstimateRequest) -> CommonItems:
        if result.measure.startswith("kl"):
            return self.divergence
        if result.measure.startswith("disagreement"):
            return self.spreads
        chose = result.measure.startswith("pairwise") and result.subject in self.choices.covered
        return self.choices if chose else self.means


def _pairs(codes: Codes, own: _Predictions) -> list[str]:
    """Names each of a system's direct choices, whichever item came first."""
    return [" / ".join(codes.items[int(n)] for n in sorted(row[:2])) for row in own.choices]


def score_ratings(
    coded: CodedVariable,
    systems: Mapping[str, Mapping[str, JSON]],
    resampling: Resampling,
    feedback: ProgressReporter,
) -> list[Result]:
    """`systems` holds, by name and item, what `manyvoices.model_labels.predicted_ratings` reads."""
    codes = coded.codes
    categorical = codes.level == "nominal" or (codes.level == "ordinal" and codes.is_scale)
    people = codes.counts.toarray() if categorical else None
    predicted = {
        name: _read_predictions(codes, name, own, categorical, feedback)
        for name, own in systems.items()
    }
    common = _CommonByTask.of(codes, predicted)
    common.note(feedback)
    counts = {name: own.counts for name, own in predicted.items() if own.counts is not None}
    ranking = DivergenceRanking.of({name: own.sum(axis=1) for name, own in counts.items()})
    ranking.note(feedback, "ratings of an item")
    omissions = Omissions(codes)

    def estimated(wanted: Sequence[EstimateRequest]) -> list[Result]:
        results = map(
            ranking.stamped, estimate(wanted, signature_settings(coded), resampling, coded.named)
        )
        return [_with_parts(*pair, codes) for pair in zip(results, wanted, strict=True)]

    def scored(systems: Mapping[str, _Predictions]) -> list[EstimateRequest]:
        return [
            wanted
            for name, own in systems.items()
            for wanted in _scores(omissions, people, name, own, resampling.seed)
        ]

    def tested(scores: Sequence[EstimateRequest]) -> Iterator[Result]:
        for measure in (ranking.measure, "spearman", "pairwise_accuracy", "disagreement_spearman"):
            own = [x for x in scores if x.measure == measure]
            if measure == ranking.measure:
                own = [x for x in own if x.subject not in ranking.unranked]
                own += [
                    replace(x, subject=BASELINE) for x in references if x.measure == "kl_baseline"
                ]
            own = [x for x in own if x.subject not in common.of_score(x).unranked]
            yield from paired_tests(own, signature_settings(coded), resampling, coded.named)

    compared = common.divergence.items if common.divergence.uneven else None
    scores, references = (
        scored(predicted),
        list(_ceilings_and_baseline(coded, omissions, people, compared, resampling)),
    )
    results = estimated([*scores, *references])
    if not any(each.uneven for each in vars(common).values()):
        return [*results, *tested(scores)]
    scores = scored({name: common.limit(codes, own) for name, own in predicted.items()})
    shared = {(x.measure, x.subject): x for x in estimated(scores)}
    reported = []
    for result in results:
        items = common.of_score(result)
        if result.subject is None:
            reported.append(result.stamped(items.stamp if result.measure == "kl_baseline" else ""))
        elif not (result.measure == "kl_baseline" and items.uneven):
            on_common = [shared.get((result.measure, result.subject), result)]
            reported += items.results(result.subject, [result], on_common.copy)
    return [*reported, *tested(scores)]


def _ceilings_and_baseline(
    coded: CodedVariable,
    omissions: Omissions,
    people: Floats | None,
    items: Collection[str] | None,
    resampling: Resampling,
) -> Iterator[EstimateRequest]:
    """Requests the ceilings, and the baseline over `items` or else over all."""
    codes = omissions.codes
    if people is not None:
        scored = np.array([items is None or x in items for x in codes.items], dtype=float)
        yield _baseline(omissions, people, None, scored)
    if codes.ordered:
        halves = coded.split_halves(resampling.seed)
        ceilings = {"spearman": ceiling(halves.mean), "pairwise_accuracy": halves.pairs(GAP)}
        ceilings["disagreement_spearman"] = ceiling(halves.spread)
        for measure, value in ceilings.items():
            yield EstimateRequest(f"{measure}_ceiling", None, value, {"ceiling": "split-half"})


def _with_parts(result: Result, wanted: EstimateRequest, codes: Codes) -> Result:
    if not (result.measure.startswith("kl") and isinstance(wanted.estimate, Statistic)):
        return result
    rows = zip(codes.items, wanted.estimate.parts[:, :2].tolist(), strict=True)
    return replace(result, parts={item: value for item, (value, has) in rows if has})


def _scores(
    omissions: Omissions, people: Floats | None, name: str, predicted: _Predictions, seed: int
) -> Iterator[EstimateRequest]:
    codes = omissions.codes
    if people is not None:
        yield from _divergences(omissions, people, name, predicted.counts, seed)
    if not codes.ordered:
        return
    mean, spread = means_and_spreads(codes.unit, codes.values[codes.value], len(codes.sizes))
    other_means, other_spreads = omissions.means_and_spreads

    def correlation(ours: Floats, theirs: Floats, without: Floats, what: str) -> Estimate:
        terms = partial(omissions.rank_moments, moments(ours, theirs), ours, without)
        return omissions.applied(spearman(ours, theirs, what), terms)

    yield EstimateRequest("spearman", name, correlation(mean, predicted.mean, other_means, "mean"))
    if len(predicted.choices):
        for measure, each in _choice_scores(omissions, mean, predicted.choices):
            yield EstimateRequest(measure, name, each, {"from": "choices", "gap": GAP})
    else:
        rated = np.isfinite(predicted.mean).sum() > 1
        pairs = pair_share(
            ordered_pairs(mean, predicted.mean, GAP),
            NO_PAIRS if rated else "It rates fewer than two items.",
        )
        pairs = omissions.applied(
            pairs, partial(omissions.ordered_pairs, mean, predicted.mean, GAP)
        )
        yield EstimateRequest("pairwise_accuracy", name, pairs, {"from": "means", "gap": GAP})
    origin = {"from": "stated" if predicted.stated else "spread"}
    disagreement = correlation(spread, predicted.spread, other_spreads, "spread")
    yield EstimateRequest("disagreement_spearman", name, disagreement, origin)


def _divergence(omissions: Omissions, people: Floats, counts: Floats, scored: Floats) -> Estimate:
    terms = partial(omissions.divergence, people, counts, scored)
    return omissions.applied(mean_of(kl_by_row(people, counts), scored, NOT_NEGATIVE), terms)


def _baseline(
    omissions: Omissions, people: Floats, name: str | None, scored: Floats
) -> EstimateRequest:
    """Scores the pooled ratings. The pool itself varies with the items and the annotators."""
    pooled = np.broadcast_to(people.sum(axis=0), people.shape)
    fixed = mean_of(kl_by_row(people, pooled), scored, NOT_NEGATIVE)
    slopes = pool_slopes(people, scored)
    # The last column sums to 0. It is what each item does to the score through the pool.
    moving = replace(
        fixed,
        parts=np.column_stack([fixed.parts, people @ slopes]),
        finish=lambda sums: sums[0] / sums[1] + sums[2],
    )

    def terms() -> Floats:
        rest = (people @ slopes)[omissions.item] - slopes[omissions.value]
        sizes = omissions.codes.sizes[omissions.item]
        in_pool = rest * sizes / np.maximum(sizes - 1, 1)
        return np.column_stack([omissions.divergence(people, pooled, scored), in_pool])

    found = omissions.applied(moving, terms)
    return EstimateRequest("kl_baseline", name, found, {"baseline": "pooled"})


def _divergences(
    omissions: Omissions, people: Floats, name: str, counts: Floats | None, seed: int
) -> Iterator[EstimateRequest]:
    if counts is None or not counts.any():
        reason = "Its ratings are not points of the scale, so they make no distribution."
        undefined = Undefined(reason if counts is None else "It rates none of the items.")
        yield from (EstimateRequest(measure, name, undefined) for measure in ("kl", "kl_rescaled"))
        return
    sizes, random = counts.sum(axis=1), np.random.default_rng(seed)
    scored, smoothing = (sizes > 0) * 1.0, {"smoothing": "add-one"}
    yield EstimateRequest("kl", name, _divergence(omissions, people, counts, scored), smoothing)
    scaled = _divergence(omissions, people, rescaled(counts), scored)
    yield EstimateRequest("kl_rescaled", name, scaled, smoothing | {"total": RESCALED_TOTAL})
    cases = np.column_stack([people, np.maximum(sizes.round(), 1)])
    cases, place = np.unique(cases, axis=0, return_inverse=True)
    best = np.array([sampling_kl(case[:-1], int(case[-1]), random) for case in cases])
    terms = partial(omissions.ceiling, people, sizes, scored)
    reachable = omissions.applied(mean_of(best[place.ravel()], scored, NOT_NEGATIVE), terms)
    yield EstimateRequest("kl_ceiling", name, reachable, {"ceiling": "resampled"})
    if not sizes.all():
        yield _baseline(omissions, people, name, scored)


def _choice_scores(
    omissions: Omissions, mean: Floats, choices: Floats
) -> Iterator[tuple[str, Estimate]]:
    """Yields accuracy, and F1 for "the first is higher". An even split of choices counts half."""
    first, second = choices[:, :2].T.astype(np.int32)
    # Each choice is listed twice, once for each of its items.
    item, other = np.concatenate([first, second]), np.concatenate([second, first])
    side = np.repeat([1, -1], len(first))
    said = np.tile((np.sign(choices[:, 2] - choices[:, 3]) + 1) / 2, 2)

    def sums(f1: bool, rows: Ints, own_mean: Floats, into: Ints, size: int) -> Floats:
        gap, chose = side[rows] * (own_mean - mean[other[rows]]), said[rows]
        clear, higher = abs(gap) > GAP + 1e-8, gap > 0
        right = np.where(higher, chose, 1 - chose)
        columns = (chose + higher, 2 * chose * higher) if f1 else (np.ones(len(gap)), right)
        return np.column_stack([np.bincount(into, clear * x, size) for x in columns])

    def share(f1: bool, reason: str) -> Estimate:
        parts = sums(f1, np.arange(len(item), dtype=np.int32), mean[item], item, len(mean))
        rows, cases = omissions.of_items(item)
        without = omissions.means_and_spreads[0][cases]
        terms = partial(sums, f1, rows, without, cases, len(omissions.item))
        return omissions.applied(pair_share(parts, reason), terms)

    accuracy = share(False, NO_PAIRS)
    yield "pairwise_accuracy", accuracy
    f1 = share(True, "No first item is the higher, or is said to be.")
    yield "pairwise_f1", replace(f1, n=accuracy.n)


def _read_predictions(
    codes: Codes,
    name: str,
    outputs: Mapping[str, JSON],
    categorical: bool,
    feedback: ProgressReporter,
) -> _Predictions:
    number = {item: n for n, item in enumerate(codes.items)}
    place = {as_text(value): n for n, value in enumerate(codes.values)} if categorical else {}
    counts = np.zeros((len(number), len(place)))
    mean, spread, stated = (np.full(len(number), np.nan) for _ in range(3))
    choices: defaultdict[tuple[int, int], Floats] = defaultdict(lambda: np.zeros(2))
    off_scale = []
    for item in sorted(outputs.keys() & number.keys()):
        output, n = outputs[item], number[item]
        given = output.get("counts", {})
        weights = np.array(list(given.values()), float)
        if (
            weights % 1
        ).any() and weights.sum() <= 1.001:  # Probabilities are scaled to people's n.
            weights *= codes.sizes[n] / weights.sum()
        if given.keys() <= place.keys():
            counts[n, [place[label] for label in given]] = weights
        elif categorical:
            off_scale.append(f"{min(given.keys() - place.keys())} for {item}")
        if given and codes.ordered:
            x = np.array(list(given), float)
            mean[n], free = np.average(x, weights=weights), weights.sum() - 1
            spread[n] = np.sqrt(weights @ (x - mean[n]) ** 2 / free) if free > 0 else np.nan
        stated[n] = output.get("disagreement", np.nan)
        for other, times in output.get("against", {}).items():
            if other in number and any(times):
                # A pair asked in both orders is one pair.
                is_reversed = (number[other], n) in choices
                choices[(number[other], n) if is_reversed else (n, number[other])] += times[
                    :: 1 - 2 * is_reversed
                ]
    if off_scale:
        feedback.note(f"{name}: these ratings are no points of the scale: {listed(off_scale, 3)}.")
    if unknown := sorted(outputs.keys() - number.keys()):
        feedback.note(
            f"{name}: left out {counted(len(unknown), 'item')} that people did not rate: "
            f"{listed(unknown, 3)}."
        )
    if (lacking := sorted(number.keys() - outputs.keys())) and not choices:
        feedback.note(
            f"{name}: left out {counted(len(lacking), 'item')} that it did not rate: "
            f"{listed(lacking, 3)}."
        )
    states = bool(np.isfinite(stated).any())
    return _Predictions(
        None if off_scale else counts,
        mean,
        stated if states else spread,
        states,
        np.array([[*pair, *times] for pair, times in choices.items()]),
    )
