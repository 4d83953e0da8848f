"""Statistics as functions of sums over items, and their 95% intervals.

Writing a statistic so makes a bootstrap of the items one matrix product. Its percentile interval
(Efron and Tibshirani, 1993) is then widened for the annotators by `sampling_error`. A mean, or a
statistic of very many items, gets a t or Wilson interval with no resampling.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import (
    UNBOUNDED,
    Bounds,
    Influences,
    SamplingError,
    sampling_error,
)

# Bounds the memory of one block of resamples.
BLOCK_CELLS = 2_000_000
SHARE, CORRELATION, NOT_NEGATIVE = (0, 1), (-1, 1), (0, math.inf)


@dataclass(frozen=True)
class Statistic:
    # Each item's terms of the sums, as a sparse or dense matrix of items × sums.
    parts: Any
    # Maps a matrix of sums × resamples to the statistic's value in each resample.
    finish: Callable[[Floats], Floats]
    n: int
    # The possible range. The default suits a coefficient of agreement.
    bounds: Bounds = (-math.inf, 1)
    # Maps the statistic's slope along each sum to each judgement's effect. Without this, the
    # annotators are taken as fixed.
    influences: Callable[[Floats], Influences] | None = None
    # A mean needs no resampling.
    is_mean: bool = False
    # Stands in for `influences`: a similar statistic, whose annotators are assumed to add the same
    # share of variance.
    like: "Statistic | None" = None
    # Draws so many values of a generalised pivot, which allows for items and annotators at once.
    pivot: Callable[[np.random.Generator, int], Floats] | None = None
    # The least that it can be with this many annotators, where that is above the lower bound.
    floor: float = -math.inf

    @property
    def value(self) -> float:
        with np.errstate(all="ignore"):
            return float(self.finish(np.asarray(self.parts.sum(axis=0)).reshape(-1, 1))[0])

    def sampling_error(self, of_annotators: bool = True) -> SamplingError | None:
        """Returns the first-order error, or None with under two items or infinite slopes."""
        return self._error_with_annotators if of_annotators else self._error(False)

    @cached_property
    def _error_with_annotators(self) -> SamplingError | None:
        """It is kept because several statistics can be `like` this one."""
        return self._error(True)

    def _error(self, of_annotators: bool) -> SamplingError | None:
        parts, slopes = sparse.csr_array(self.parts), self._slopes()
        used = np.flatnonzero(abs(parts).sum(axis=1))
        if min(self.n, len(used)) < 2 or not np.isfinite(slopes).all():
            return None
        influences = self.influences(slopes) if self.influences and of_annotators else None
        error = sampling_error((parts @ slopes)[used], influences)
        other = self.like.sampling_error() if self.like and of_annotators else None
        if other and other.of_items:
            error = other.scaled_to(error.of_items, error.items)
        return replace(error, items=min(self.n, error.items))

    def _slopes(self) -> Floats:
        sums = np.asarray(self.parts.sum(axis=0), dtype=float).reshape(-1, 1)
        steps = np.maximum(np.asarray(abs(self.parts).sum(axis=0)).ravel(), 1e-3) * 1e-6
        slopes, count = np.empty(len(steps)), len(steps)
        for block in np.array_split(np.arange(count), 1 + count**2 // BLOCK_CELLS):
            moves = np.where(np.arange(count)[:, None] == block, steps[:, None], 0)
            with np.errstate(all="ignore"):
                rise = self.finish(sums + moves) - self.finish(sums - moves)
            slopes[block] = rise / (2 * steps[block])
        return slopes


@dataclass(frozen=True)
class Undefined:
    reason: str
    n: int = 0


Estimate = Statistic | Undefined


def mean_of(values: Floats, weights: Floats | None = None, bounds: Bounds = UNBOUNDED) -> Statistic:
    """`bounds` are the ends of the scale, and not the least and most that were seen."""
    weights = np.ones(len(values)) if weights is None else weights.astype(float)
    parts = np.column_stack([values * weights, weights])
    count = int(np.count_nonzero(weights))
    return Statistic(parts, lambda sums: sums[0] / sums[1], count, bounds, is_mean=True)
