"""Split-half reliability: how well half of each item's ratings agree with the other half.

The rank correlation r is averaged over seeded splits, and stepped up to all the ratings by
Spearman and Brown's 2r / (1 + r). No system can be expected to correlate with a measure by more
than the root of its reliability.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyvoices.stats.arrays import Floats
from manyvoices.stats.categorical import ranked
from manyvoices.stats.codes import Codes
from manyvoices.stats.distribution_shape import means_and_spreads
from manyvoices.stats.icc import one_way_iccs
from manyvoices.stats.ranks import correlation, moments, ordered_pairs, pair_share
from manyvoices.stats.statistic import CORRELATION, SHARE, Estimate, Statistic, Undefined

MOST_SPLITS = 200
_SPLITS_FOR_PAIRS = 20
# Many items make each split precise, so fewer are needed.
_RATINGS = 4_000_000


@dataclass(frozen=True)
class SplitHalf:
    mean: Estimate
    spread: Estimate
    # The two halves' means of each unit, for the first few splits.
    halves: Sequence[tuple[Floats, Floats]]
    # The reliability of a single rating.
    single: Estimate

    def pairs(self, gap: float) -> Estimate:
        """How often one half orders two items as the other does, if that has them `gap` apart."""
        parts = sum(ordered_pairs(*means, gap) / len(self.halves) for means in self.halves)
        reason = "Half of the ratings put no two items far enough apart."
        return _with_annotators_of(self.single, pair_share(np.asarray(parts), reason))


def split_halves(codes: Codes, seed: int) -> SplitHalf:
    units, random = len(codes.sizes), np.random.default_rng(seed)
    splits = min(max(_RATINGS // max(len(codes.unit), 1), 4), MOST_SPLITS)
    of_means, of_spreads = np.zeros((units, 6), order="F"), np.zeros((units, 6), order="F")
    kept = []
    # Each unit's ratings in rising order, so that who gave them does not change the splits.
    ratings = codes.values[np.repeat(codes.counts.indices, codes.counts.data.astype(int))]
    has_spreads = codes.sizes.max(initial=0) >= 4  # Each half needs two ratings.
    for split in range(splits):
        shuffled = ratings[np.argsort(codes.unit + random.random(len(ratings)))]
        halves = slice(split % 2, None, 2), slice(1 - split % 2, None, 2)
        one, other = (means_and_spreads(codes.unit[h], shuffled[h], units) for h in halves)
        of_means += moments(one[0], other[0]) / splits
        if has_spreads:
            of_spreads += moments(one[1], other[1]) / splits
        if split < _SPLITS_FOR_PAIRS:
            kept.append((one[0], other[0]))
    # How well two halves agree on means follows from how well single ratings agree.
    single = one_way_iccs(codes)["icc_1_1"]
    spreads = _reliability(codes, of_spreads, "four", "spread")
    if isinstance(spreads, Statistic):
        rated_enough = codes.only(codes.sizes[codes.unit] >= 4)
        spreads = _with_annotators_of(one_way_iccs(_deviations(rated_enough))["icc_1_1"], spreads)
    return SplitHalf(
        _with_annotators_of(single, _reliability(codes, of_means, "two", "mean")),
        spreads,
        kept,
        single,
    )


def _deviations(codes: Codes) -> Codes:
    """Replaces each rating by its distance from its item's mean, as in Levene's test."""
    ratings = codes.values[codes.value]
    means = means_and_spreads(codes.unit, ratings, len(codes.sizes))[0]
    values, value = ranked(abs(ratings - means[codes.unit]))
    return replace(codes, level="interval", values=values, value=value)


def _with_annotators_of(model: Estimate, figure: Estimate) -> Estimate:
    if isinstance(model, Statistic) and isinstance(figure, Statistic):
        return replace(figure, like=model)
    return figure


def ceiling(reliability: Estimate) -> Estimate:
    if isinstance(reliability, Undefined):
        return reliability
    if not reliability.value > 0:
        reason = "Two halves of the people do not agree on it, so no system can be expected to."
        return Undefined(reason, reliability.n)
    finish = reliability.finish
    return replace(
        reliability, finish=lambda sums: np.sqrt(np.maximum(finish(sums), 0)), bounds=SHARE
    )


def _reliability(codes: Codes, parts: Floats, needed: str, what: str) -> Estimate:
    n = int(np.count_nonzero(parts[:, 0]))
    if n < 3:
        return Undefined(f"Fewer than three items have {needed} ratings or more.", n)
    if not parts[:, 3].any() or not parts[:, 4].any():
        return Undefined(f"The {what} is the same for every item.", n)

    def stepped_up(sums: Floats) -> Floats:
        # The formula has no meaning below 0, where it would run off to minus infinity.
        r = correlation(sums)
        return np.where(r > 0, 2 * r / (1 + r), r)

    return Statistic(codes.by_item(*parts.T), stepped_up, n, CORRELATION)
