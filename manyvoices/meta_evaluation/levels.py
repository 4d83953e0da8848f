"""Correlations of two tables of systems × inputs, which are NaN in the same cells.

The system level correlates the rows' means, the summary level averages the columns' correlations,
and the global level correlates all cells (Deutsch, Dror and Roth, 2021). Kendall's is tau-b.

Any axes after the first two hold further tables, such as resamples.
"""

from typing import Literal

import numpy as np

from manyvoices.stats.arrays import Floats

Level = Literal["system", "summary", "global"]
Coefficient = Literal["kendall", "spearman", "pearson"]
# The cells in one block of work, which bounds its memory.
BLOCK = 2_000_000
# Up to this many points, comparing every pair at once beats sorting each series.
_FEW = 200


def shared_cells(*tables: Floats) -> list[Floats]:
    """Keeps the cells that all tables have, and drops the systems and inputs with none.

    Each is scaled to within ±1 by a power of two, which is exact and so makes no ties.
    """
    there = np.logical_and.reduce([np.isfinite(x) for x in tables])
    kept = np.ix_(there.any(1), there.any(0))
    found = [np.where(there, np.asarray(x, float), np.nan)[kept] for x in tables]
    return [np.ldexp(x, -np.frexp(np.nanmax(abs(x), initial=0))[1]) for x in found]


def correlate_at_level(x: Floats, y: Floats, level: Level, coefficient: Coefficient) -> Floats:
    """Returns NaN where the correlation is undefined."""
    if level == "system":
        return correlate_means(mean(x, 1), mean(y, 1), coefficient)
    if level == "summary":
        return mean(correlate(x, y, coefficient), 0)
    return correlate(x.reshape(-1, *x.shape[2:]), y.reshape(-1, *y.shape[2:]), coefficient)


def correlate_means(x: Floats, y: Floats, coefficient: Coefficient) -> Floats:
    """Rounds first, so that equal means tie even if they were summed in different orders."""
    return correlate(x.round(12), y.round(12), coefficient)


def mean(values: Floats, axis: int) -> Floats:
    there = np.isfinite(values)
    return ratio(np.where(there, values, 0).sum(axis), there.sum(axis))


def ratio(above: Floats, below: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(below > 0, above / below, np.nan)


def correlate(x: Floats, y: Floats, coefficient: Coefficient) -> Floats:
    """Correlates along the first axis. The other axes of `y` may have a length of 1."""
    if coefficient == "kendall":
        return _kendall_by_pairs(x, y) if len(x) <= _FEW else _kendall_by_sorting(x, y)
    a, b = (_centred(_ranks(z) if coefficient == "spearman" else z) for z in (x, y))
    return np.clip(ratio((a * b).sum(0), np.sqrt((a * a).sum(0) * (b * b).sum(0))), -1, 1)


def signs(a: Floats, b: Floats) -> np.ndarray:
    """Returns the sign of a − b, and 0 where either is missing."""
    return np.asarray((a > b).view(np.int8) - (a < b).view(np.int8))


def _ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata

    missing = np.isnan(values)
    return np.where(missing, np.nan, rankdata(np.where(missing, np.inf, values), axis=0))


def _centred(values: Floats) -> Floats:
    # Subtracting the minimum makes a constant series exactly 0.
    shifted = values - np.fmin.reduce(values, axis=0)
    return np.asarray(np.nan_to_num(shifted - mean(shifted, 0)))


def _kendall_by_pairs(x: Floats, y: Floats) -> Floats:
    both, own, other = np.zeros((3, *x.shape[1:]))
    for n in range(1, len(x)):
        a, b = signs(x[:n], x[n : n + 1]), signs(y[:n], y[n : n + 1])
        both += (a * b).sum(0, np.int16)
        own += (a * a).sum(0, np.int16)
        other += (b * b).sum(0, np.int16)
    return ratio(both, np.sqrt(own * other))


def _kendall_by_sorting(x: Floats, y: Floats) -> Floats:
    from scipy.stats import kendalltau

    taus, y = np.full(x.shape[1:], np.nan), np.broadcast_to(y, x.shape)
    for place in np.ndindex(taus.shape):
        a, b = x[:, *place], y[:, *place]
        if (present := np.isfinite(a)).sum() > 2:
            taus[place] = kendalltau(a[present], b[present], method="asymptotic").statistic
    return taus
