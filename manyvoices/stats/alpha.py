"""Krippendorff's (2004) alpha: 1 - observed / expected disagreement.

Only units with two values or more count. Observed is the mean distance between two values of one
unit, weighted by the unit's size. Expected is the mean distance between any two values.

Resamples keep the distances of the whole sample, which matters only at the ordinal level. With
very many distinct values they take the expected disagreement to first order.
"""

import numpy as np

from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import (
    MOST_EXACT,
    Distance,
    disagreement,
    disagreement_without_each,
    distance_for,
)
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import CORRELATION, Estimate, Statistic, Undefined


def why_undefined(codes: Codes, needs_variety: bool = True) -> Undefined | None:
    """Returns the reason if no coefficient of agreement can be computed."""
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
    floor = -1 if codes.level == "set" else codes.least_agreement

    def influences(slopes: Floats, of_value: Floats) -> Influences:
        """`of_value` is the effect of one more of each value on the expected disagreement."""
        size = codes.sizes[codes.unit]
        pair = size == 2  # Removing one of two values removes the unit.
        lost_disagreement = observed[codes.unit] - disagreement_without_each(codes, distance) * (
            size - 1
        )
        values = np.where(pair, (codes.counts @ of_value)[codes.unit], of_value[codes.value])
        effect = slopes[0] * lost_disagreement + slopes[1] * (1 + pair) + values
        return codes.influences(effect, (1 + pair) / len(size), errs_wide=True)

    def exactly(sums: Floats) -> Floats:
        totals = sums[2:]
        return _alpha(sums[0], sums[1], (totals * distance.against(totals)).sum(axis=0))

    if len(codes.values) <= MOST_EXACT:
        parts = codes.by_item(observed, codes.sizes, codes.counts)
        return Statistic(
            parts, exactly, codes.n, CORRELATION, lambda x: influences(x, x[2:]), floor=floor
        )

    from_all = distance.against(codes.counts.sum(axis=0)[:, None])[:, 0]
    distance_sums = codes.counts @ from_all
    size, expected = len(codes.unit), distance_sums.sum()

    def to_first_order(sums: Floats) -> Floats:
        scale = sums[1] / size
        return _alpha(sums[0], sums[1], 2 * sums[2] * scale - expected * scale**2)

    parts = codes.by_item(observed, codes.sizes, distance_sums)
    return Statistic(
        parts,
        to_first_order,
        codes.n,
        CORRELATION,
        lambda x: influences(x, x[2] * from_all),
        floor=floor,
    )


def expected_disagreement(codes: Codes, distance: Distance) -> float:
    totals = codes.pairable.counts.sum(axis=0)[:, None]
    return float((totals * distance.against(totals)).sum() / (totals.sum() * (totals.sum() - 1)))


def _alpha(observed: Floats, size: Floats, expected: Floats) -> Floats:
    return np.where(expected > 0, 1 - (size - 1) * observed / expected, np.nan)
