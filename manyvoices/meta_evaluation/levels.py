"""Correlations of two tables of systems × inputs, which are NaN in the same cells.

Any axes after those two hold further tables, such as resamples.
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
    """The cells that all of them have, without the systems and inputs that have none.

    Each is scaled to within ±1 by a power of two, which is exact and so makes no ties.
    """
    there = np.logical_and.reduce([np.isfinite(x) for x in tables])
    kept = np.ix_(there.any(1), there.any(0))
    found = [np.where(there, np.asarray(x, float), np.nan)[kept] for x in tables]
    return [np.ldexp(x, -np.frexp(np.nanmax(abs(x), initial=0))[1]) for x in found]


def correlate_at_level(x: Floats, y: Floats, level: Level, coefficient: Coefficient) -> Floats:
    """NaN where it is undefined."""
    if level == "system":
        return correlate_means(mean(x, 1), mean(y, 1), coefficient)
    if level == "summary":
        return mean(correlate(x, y, coefficient), 0)
    return correlate(x.reshape(-1, *x.shape[2:]), y.reshape(-1, *y.shape[2:]), coefficient)


def correlate_means(x: Floats, y: Floats, coefficient: Coefficient) -> Floats:
    """Equal means must tie, though their sums were taken in different orders."""
    return correlate(x.round(12), y.round(12), coefficient)


def mean(values: Floats, axis: int) -> Floats:
    there = np.isfinite(values)
    return ratio(np.where(there, values, 0).sum(axis), there.sum(axis))


def ratio(above: Floats, below: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(below > 0, above / below, np.nan)


def correlate(x: Floats, y: Floats, coefficient: Coefficient) -> Floats:
    """Along the first axis. The other axes of `y` may have a length of 1."""
    if coefficient == "kendall":
        return _kendall_by_pairs(x, y) if len(x) <= _FEW else _kendall_by_sorting(x, y)
    a, b = (_centred(_ranks(z) if coefficient == "spearman" else z) for z in (x, y))
    return np.clip(ratio((a * b).sum(0), np.sqrt((a * a).sum(0) * (b * b).sum(0))), -1, 1)


def signs(a: Floats, b: Floats) -> np.ndarray:
    """Of a − b, and 0 where either is missing."""
    return np.asarray((a > b).view(np.int8) - (a < b).view(np.int8))


def _ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata

    missing = np.isnan(values)
    return np.where(missing, np.nan, rankdata(np.where(missing, np.inf, values), axis=0))


def _centred(values: Floats) -> Floats:
    # Less its own least value, a constant series is exactly 0.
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

    found, y = np.full(x.shape[1:], np.nan), np.broadcast_to(y, x.shape)
    for place in np.ndindex(found.shape):
        a, b = x[:, *place], y[:, *place]
        if (there := np.isfinite(a)).sum() > 2:
            found[place] = kendalltau(a[there], b[there], method="asymptotic").statistic
    return found
