"""Krippendorff's alpha: 1 - observed / expected disagreement, over units with two values or more.

Observed is the mean distance between two values of one unit, a unit weighing as much as it has
values. Expected is the mean distance between any two of the pairable values.

Resamples keep the distances of the whole sample, which matters only at the ordinal level. With
very many distinct values they take the expected disagreement to first order.
"""

import numpy as np

from analysis.stats.codes import Codes, Floats
from analysis.stats.distances import MOST_EXACT, Distance, disagreement, distance_for
from analysis.stats.statistic import Estimate, Statistic, Undefined


def why_undefined(codes: Codes, needs_variety: bool = True) -> Undefined | None:
    """What no coefficient of agreement can be computed for."""
    pairable = codes.pairable
    if not len(codes.unit):
        return Undefined("Nobody has given a label.")
    if np.ptp(codes.annotator) == 0:
        return Undefined("There is only one annotator, so no item was judged by two.")
    if not len(pairable.unit):
        return Undefined("No item was judged twice.")
    if needs_variety and np.ptp(pairable.value) == 0:
        reason = "One label was used throughout, so agreement cannot be told from chance."
        return Undefined(reason, pairable.n)
    return None


def alpha(codes: Codes) -> Estimate:
    if undefined := why_undefined(codes):
        return undefined
    codes, distance = codes.pairable, distance_for(codes)
    observed = disagreement(codes, distance) * codes.sizes

    def exactly(sums: Floats) -> Floats:
        totals = sums[2:]
        return _alpha(sums[0], sums[1], (totals * distance.against(totals)).sum(axis=0))

    if len(codes.values) <= MOST_EXACT:
        return Statistic(codes.by_item(observed, codes.sizes, codes.counts), exactly, codes.n)

    apart = codes.counts @ distance.against(codes.counts.sum(axis=0)[:, None])[:, 0]
    size, expected = len(codes.unit), apart.sum()

    def to_first_order(sums: Floats) -> Floats:
        scale = sums[1] / size
        return _alpha(sums[0], sums[1], 2 * sums[2] * scale - expected * scale**2)

    return Statistic(codes.by_item(observed, codes.sizes, apart), to_first_order, codes.n)


def expected_disagreement(codes: Codes, distance: Distance) -> float:
    totals = codes.pairable.counts.sum(axis=0)[:, None]
    return float((totals * distance.against(totals)).sum() / (totals.sum() * (totals.sum() - 1)))


def _alpha(observed: Floats, size: Floats, expected: Floats) -> Floats:
    return np.where(expected > 0, 1 - (size - 1) * observed / expected, np.nan)
