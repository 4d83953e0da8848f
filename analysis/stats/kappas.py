"""Raw agreement, and the coefficients of the form (agreement - chance) / (1 - chance).

With gaps they follow Gwet (2014): agreement is the mean over units with two values or more, and
the labels' shares π are means over all units.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from analysis.stats.alpha import why_undefined
from analysis.stats.codes import Codes, Floats
from analysis.stats.distances import Distance, Nominal, Squared, disagreement
from analysis.stats.statistic import CORRELATION, SHARE, Estimate, Statistic, Undefined


def raw_agreement(codes: Codes) -> Estimate:
    """The chance that two people who judged a unit gave the very same value."""
    if undefined := why_undefined(codes, needs_variety=False):
        return undefined
    parts = codes.by_item(disagreement(codes, Nominal(len(codes.values))), (codes.sizes > 1) * 1.0)
    return Statistic(parts, lambda sums: 1 - sums[0] / sums[1], codes.pairable.n, SHARE)


def fleiss_kappa(codes: Codes) -> Estimate:
    """Chance is Σ π² (Fleiss, 1971)."""
    return _corrected(codes, Nominal(len(codes.values)), lambda shares: (shares**2).sum(axis=0))


def gwet_ac(codes: Codes, quadratic: bool = False) -> Estimate:
    """AC1, or AC2 with quadratic weights. Chance is Σ weights / (q (q - 1)) × Σ π (1 - π)."""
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

    shares = sparse.diags_array(1 / np.maximum(codes.sizes, 1)) @ codes.counts
    parts = codes.by_item(disagreement(codes, distance), (codes.sizes > 1) * 1.0, shares)
    return Statistic(parts, finish, codes.pairable.n)


def cohen_kappa(codes: Codes, distance: Distance) -> Estimate:
    """For two annotators, on the units that both judged (Cohen, 1960 and 1968)."""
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
