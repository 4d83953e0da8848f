"""Tests for annotators' leanings, and for annotators who are far from all the others.

Each assumes, as its null hypothesis, that the annotators of a unit are exchangeable.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, stdtr

from manyvoices.stats.annotator_bias import residuals
from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import dissent, distance_for

_SWEEPS = 10


def leanings_p_value(codes: Codes) -> float:
    """Returns the p of a chi-squared test that no annotator has a leaning.

    Annotators are weighted by their work, so the degrees of freedom are Satterthwaite's (1946).
    Labels count as one dimension, which errs towards a larger p.
    """
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return 1.0
    sums, variances = zip(*(_sums(codes, x) for x in residuals(codes, profiles).T), strict=True)
    variance = np.sum(variances, axis=0)
    if (people := np.count_nonzero(variance)) < 2:
        return 1.0
    shares = variance / variance.sum()
    freedom = (people - 1) / people / (shares**2).sum()
    return float(chdtrc(freedom, freedom * np.square(sums).sum() / variance.sum()))


def outliers(codes: Codes, tested: NDArray[np.bool_], level: float) -> NDArray[np.bool_]:
    """Marks those of the tested annotators who are further from the others than chance explains.

    `level` is the chance of marking anybody wrongly, by Bonferroni's correction. On a scale,
    everybody is somewhat harsh or mild. So there a person must be far from the others even without
    their leaning, or have a leaning that is itself an outlier.
    """
    codes, corrected_level = codes.pairable, level / tested.sum()
    far: NDArray[np.bool_] = tested & (_p_of_dissent(codes) < corrected_level)
    if codes.level not in ("ordinal", "interval") or not far.any():
        return far
    leaning = _leanings(codes)
    values, value = np.unique(
        codes.values[codes.value] - leaning[codes.annotator], return_inverse=True
    )
    levelled = replace(codes, level="interval", values=values, value=value.astype(np.int32))
    unusual: NDArray[np.bool_] = _p_of_dissent(levelled) < corrected_level
    unusual[tested] |= _p_of_outlier(leaning[tested]) < corrected_level
    return far & unusual


def _sums(codes: Codes, residual: Floats) -> tuple[Floats, Floats]:
    """Returns each annotator's sum of residuals, and its variance under the null hypothesis."""
    variance = np.bincount(codes.unit, residual**2)[codes.unit] / codes.sizes[codes.unit]
    sums, variances = (
        np.bincount(codes.annotator, x, len(codes.annotators)).astype(float)
        for x in (residual, variance)
    )
    return sums, variances


def _less_unit_mean(codes: Codes, values: Floats) -> Floats:
    return values - np.bincount(codes.unit, values)[codes.unit] / codes.sizes[codes.unit]


def _p_of_dissent(codes: Codes) -> Floats:
    """Tests each annotator's distance from the others against those others' own distances."""
    excess, variance = _sums(codes, _less_unit_mean(codes, dissent(codes, distance_for(codes))))
    return np.asarray(ndtr(-excess / np.sqrt(variance + 1e-12)))


def _leanings(codes: Codes) -> Floats:
    """Fits the annotators' effects in a two-way model of units and annotators, by backfitting."""
    size = len(codes.annotators)
    given, leaning = np.maximum(np.bincount(codes.annotator, None, size), 1), np.zeros(size)
    for _ in range(_SWEEPS):
        residual = _less_unit_mean(codes, codes.values[codes.value] - leaning[codes.annotator])
        leaning += np.bincount(codes.annotator, residual, size) / given
    return leaning


def _p_of_outlier(values: Floats) -> Floats:
    """A two-sided t-test of each value against all the others, as in Grubbs's test."""
    n, squares = len(values), (values - values.mean()) ** 2
    own = squares * n / (n - 1)
    others = np.maximum(squares.sum() - own, 1e-12) / (n - 2)
    return np.asarray(2 * stdtr(n - 2, -np.sqrt(own / others)))
