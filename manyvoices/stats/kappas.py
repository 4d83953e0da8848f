"""Raw agreement, and the coefficients of the form (agreement - chance) / (1 - chance).

With gaps, agreement and the labels' shares π are both means over the units with two values or more.
Counting the other units in π would correct the agreement by the chance of a different sample.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from manyvoices.stats.alpha import why_undefined
from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import (
    Distance,
    Nominal,
    Squared,
    disagreement,
    disagreement_without_each,
)
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import CORRELATION, SHARE, Estimate, Statistic, Undefined


def raw_agreement(codes: Codes) -> Estimate:
    """The chance that two people who judged a unit gave the very same value."""
    if undefined := why_undefined(codes, needs_variety=False):
        return undefined
    codes, distance = codes.pairable, Nominal(len(codes.values))
    parts = codes.by_item(disagreement(codes, distance), (codes.sizes > 1) * 1.0)
    influences = partial(_influences, codes, distance)
    return Statistic(parts, lambda x: 1 - x[0] / x[1], codes.n, SHARE, influences, is_mean=True)


def fleiss_kappa(codes: Codes) -> Estimate:
    """Returns Fleiss's (1971) kappa, in which chance is Σ π²."""
    kappa = _corrected(codes, Nominal(len(codes.values)), lambda shares: (shares**2).sum(axis=0))
    return kappa if isinstance(kappa, Undefined) else replace(kappa, floor=codes.least_agreement)


def gwet_ac(codes: Codes, quadratic: bool = False) -> Estimate:
    """Returns Gwet's (2008) AC1, or AC2 with quadratic weights.

    Chance is Σ weights / (q (q - 1)) × Σ π (1 - π), for q labels.
    """
    q = len(codes.values)
    if undefined := why_undefined(codes):
        return undefined
    distance = Squared(codes.values / np.ptp(codes.values)) if quadratic else Nominal(q)
    scale = (q * q - distance.against(np.ones((q, 1))).sum()) / (q * (q - 1))
    return _corrected(codes, distance, lambda shares: scale * (shares * (1 - shares)).sum(axis=0))


def _corrected(codes: Codes, distance: Distance, chance: Callable[[Floats], Floats]) -> Estimate:
    if undefined := why_undefined(codes):
        return undefined

    def finish(sums: Floats) -> Floats:
        return np.asarray(1 - sums[0] / sums[1] / (1 - chance(sums[2:] / sums[2:].sum(axis=0))))

    codes = codes.pairable
    parts = codes.by_item(disagreement(codes, distance), (codes.sizes > 1) * 1.0, codes.shares)
    # With weights, the chance term can be so high that the coefficient falls below -1.
    bounds = CORRELATION if isinstance(distance, Nominal) else (-np.inf, 1)
    return Statistic(parts, finish, codes.n, bounds, partial(_influences, codes, distance))


def _influences(codes: Codes, distance: Distance, slopes: Floats) -> Influences:
    """`slopes` are for the disagreement, the number of units and then any labels' shares."""
    size = codes.sizes[codes.unit]
    pair = size == 2  # Removing one of two values removes the unit.
    before = disagreement(codes, distance)[codes.unit]
    effect = slopes[0] * (before - disagreement_without_each(codes, distance)) + slopes[1] * pair
    if len(of_label := slopes[2:]):
        mean = (codes.counts @ of_label)[codes.unit] / size
        effect += np.where(pair, mean, (of_label[codes.value] - mean) / (size - 1))
    # AC2 depends mostly on annotators' leanings, which a few annotators estimate badly.
    errs_wide = isinstance(distance, Nominal)
    return codes.influences(effect, pair / np.count_nonzero(codes.sizes), errs_wide)


def cohen_kappa(codes: Codes, distance: Distance) -> Estimate:
    """Returns Cohen's (1960, 1968) kappa of two annotators, on the units that both judged."""
    if undefined := why_undefined(codes):
        return undefined
    firsts = codes.only(~codes.is_repeat).pairable
    if undefined := why_undefined(firsts):
        return Undefined(undefined.reason.replace("twice", "by both"), undefined.n)
    q, is_first = len(codes.values), firsts.annotator == firsts.annotator.min()

    def finish(sums: Floats) -> Floats:
        one, other = sums[1 : q + 1], sums[q + 1 :]
        return np.asarray(
            1 - sums[0] * one.sum(axis=0) / (one * distance.against(other)).sum(axis=0)
        )

    own = (firsts.only(is_first).counts, firsts.only(~is_first).counts)
    parts = firsts.by_item(disagreement(firsts, distance), *own)
    return Statistic(parts, finish, firsts.n, CORRELATION)
