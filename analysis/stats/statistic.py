"""A statistic as a function of sums over items, which makes resampling them a matrix product."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, stdtrit

from analysis.stats.codes import Floats

# Bounds the memory of one block of resamples.
_CELLS = 2_000_000
# With more undefined resamples than this share, the rest would give a misleading interval.
_MOST_UNDEFINED = 0.2
SHARE, CORRELATION = (0, 1), (-1, 1)


@dataclass(frozen=True)
class Statistic:
    # Items × sums, sparse or dense.
    parts: Any
    # From sums × resamples to a value for each resample.
    finish: Callable[[Floats], Floats]
    n: int
    # What the value can be at all. Most are coefficients of agreement.
    bounds: tuple[float, float] = (-math.inf, 1)

    @property
    def value(self) -> float:
        with np.errstate(all="ignore"):
            return float(self.finish(np.asarray(self.parts.sum(axis=0)).reshape(-1, 1))[0])


@dataclass(frozen=True)
class Undefined:
    reason: str
    n: int = 0


Estimate = Statistic | Undefined


def mean_of(values: Floats, weights: Floats | None = None) -> Statistic:
    weights = np.ones(len(values)) if weights is None else weights.astype(float)
    parts = np.column_stack([values * weights, weights])
    return Statistic(
        parts,
        lambda sums: sums[0] / sums[1],
        int(np.count_nonzero(weights)),
        (values.min(), values.max()),
    )


def intervals(
    statistics: Sequence[Statistic], resamples: int, seed: int
) -> list[tuple[float, float] | None]:
    """95% intervals. The statistics are over the same items, and share the resamples."""
    if not (resamples and statistics):
        return [None] * len(statistics)
    parts = [sparse.csr_array(each.parts.T) for each in statistics]
    items, random = parts[0].shape[1], np.random.default_rng(seed)
    block = max(1, _CELLS // max(items, *(each.shape[0] for each in parts)))
    found: list[list[Floats]] = [[] for _ in statistics]
    for start in range(0, resamples, block):
        weights = np.empty((items, min(block, resamples - start)))
        for column in weights.T:
            column[:] = np.bincount(random.integers(items, size=items, dtype=np.int32), None, items)
        with np.errstate(all="ignore"):
            for statistic, own, values in zip(statistics, parts, found, strict=True):
                values.append(statistic.finish(own @ weights))
    return [
        _interval(statistic, np.concatenate(values)) if min(statistic.n, items) > 1 else None
        for statistic, values in zip(statistics, found, strict=True)
    ]


def _interval(statistic: Statistic, values: Floats) -> tuple[float, float] | None:
    """Percentiles, with two corrections without which few items give too narrow and low a range.

    They are widened as by Student's t (Hesterberg, 2015). And as an item drawn twice raises the
    agreement expected by chance, they are moved until the resamples' median is the value itself.
    """
    defined = values[np.isfinite(values)]
    if len(defined) < (1 - _MOST_UNDEFINED) * len(values):
        return None
    n = min(statistic.n, statistic.parts.shape[0])
    tail = 100 * ndtr(stdtrit(n - 1, 0.025) * np.sqrt(n / (n - 1)))
    low, middle, high = np.percentile(defined, [tail, 50, 100 - tail])
    shift, (least, most) = statistic.value - middle, statistic.bounds
    return float(max(low + shift, least)), float(min(high + shift, most))
