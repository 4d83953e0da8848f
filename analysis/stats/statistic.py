"""A statistic as a function of sums over items, which makes resampling them a matrix product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from analysis.stats.codes import Floats

# Bounds the memory of one block of resamples.
_CELLS = 2_000_000
# With more undefined resamples than this share, the rest would give a misleading interval.
_MOST_UNDEFINED = 0.2


@dataclass(frozen=True)
class Statistic:
    # Items × sums, sparse or dense.
    parts: Any
    # From sums × resamples to a value for each resample.
    finish: Callable[[Floats], Floats]
    n: int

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
    return Statistic(parts, lambda sums: sums[0] / sums[1], int(np.count_nonzero(weights)))


def intervals(
    statistics: Sequence[Statistic], resamples: int, seed: int
) -> list[tuple[float, float] | None]:
    """95% percentile intervals. The statistics are over the same items, and share the resamples."""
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
        _percentiles(np.concatenate(values)) if statistic.n > 1 else None
        for statistic, values in zip(statistics, found, strict=True)
    ]


def _percentiles(values: Floats) -> tuple[float, float] | None:
    defined = values[np.isfinite(values)]
    if len(defined) < (1 - _MOST_UNDEFINED) * len(values):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
