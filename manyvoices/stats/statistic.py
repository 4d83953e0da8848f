"""Statistics as functions of sums over items, and their 95% intervals.

Writing a statistic so makes a bootstrap of the items one matrix product. Its percentile interval
(Efron and Tibshirani, 1993) is then widened for the annotators by `sampling_error`. A mean, or a
statistic of very many items, gets a t or Wilson interval with no resampling.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, ndtr, stdtrit

from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import (
    UNBOUNDED,
    Bounds,
    Influences,
    SamplingError,
    sampling_error,
)

# Bounds the memory of one block of resamples.
_CELLS = 2_000_000
_PIVOTS = 10_000
# With more undefined resamples than this share, the rest would give a misleading interval.
_MOST_UNDEFINED = 0.2
# With more items than this, a statistic is near enough normal, and is not resampled.
MOST_RESAMPLED = 5000
# Resamples of fewer items than this are too much alike to show what other items might give.
FEWEST_RESAMPLED = 5
TOO_FEW = "An interval needs more items."
NO_VARIATION = "An interval needs results that vary."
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

    @property
    def value(self) -> float:
        with np.errstate(all="ignore"):
            return float(self.finish(np.asarray(self.parts.sum(axis=0)).reshape(-1, 1))[0])

    def sampling_error(self, of_annotators: bool = True) -> SamplingError | None:
        """Returns the first-order error, or None with under two items or infinite slopes."""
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
        for block in np.array_split(np.arange(count), 1 + count**2 // _CELLS):
            moves = np.where(np.arange(count)[:, None] == block, steps[:, None], 0)
            with np.errstate(all="ignore"):
                rise = self.finish(sums + moves) - self.finish(sums - moves)
            slopes[block] = rise / (2 * steps[block])
        return slopes


@dataclass(frozen=True)
class Interval:
    """A 95% interval, or the reason why there is none."""

    bounds: Bounds | None
    reason: str | None = None
    # For the signature: what was treated as a sample, and how the interval was found.
    random: str = "items"
    method: str = "t"

    @property
    def settings(self) -> dict[str, str]:
        return {"random": self.random, "interval": self.method}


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


def interval_of_mean(value: float, error: SamplingError | None, bounds: Bounds) -> Interval:
    method = "wilson" if all(map(math.isfinite, bounds)) else "t"
    if error is None:
        return Interval(None, TOO_FEW, method=method)
    ends = error.interval(value, bounds)
    return Interval(ends, None if ends else NO_VARIATION, error.random, method)


def intervals(
    statistics: Sequence[Statistic], resamples: int, seed: int, of_annotators: bool = True
) -> list[Interval]:
    """Bootstraps statistics of the same items together. With 0 resamples there are no intervals."""
    if not resamples:
        return [Interval(None)] * len(statistics)
    resampled = [x for x in statistics if not (x.is_mean or x.pivot) and 1 < x.n <= MOST_RESAMPLED]
    drawn = dict(zip(map(id, resampled), _resample(resampled, resamples, seed), strict=True))
    return [
        _pivotal(x, x.pivot(np.random.default_rng(seed), _PIVOTS))
        if x.pivot
        else _interval(x, x.sampling_error(of_annotators), drawn.get(id(x)))
        for x in statistics
    ]


def _pivotal(statistic: Statistic, drawn: Floats) -> Interval:
    random, method = "items+annotators", "generalised"
    defined = drawn[np.isfinite(drawn)]
    if statistic.n < FEWEST_RESAMPLED or len(defined) < (1 - _MOST_UNDEFINED) * len(drawn):
        return Interval(None, TOO_FEW, random, method)
    low, high = np.percentile(defined, [2.5, 97.5]).clip(*statistic.bounds).tolist()
    if high - low < 1e-9:
        return Interval(None, NO_VARIATION, random, method)
    return Interval((min(low, statistic.value), max(high, statistic.value)), None, random, method)


def _interval(statistic: Statistic, error: SamplingError | None, drawn: Floats | None) -> Interval:
    value = statistic.value
    if statistic.is_mean:
        return interval_of_mean(value, error, statistic.bounds)
    if min(statistic.n, statistic.parts.shape[0]) < FEWEST_RESAMPLED:
        return Interval(None, TOO_FEW, method="centred-t")
    if error and not error.varies:
        # The ends of a scale limit what unseen items can do to a mean, but not to a coefficient.
        return Interval(None, NO_VARIATION, error.random, "centred-t")
    if drawn is None:
        return interval_of_mean(value, error, statistic.bounds)
    if (over_items := _percentiles(statistic, drawn)) is None:
        return Interval(None, TOO_FEW, method="centred-t")
    # The resamples give the interval its shape, and the annotators make it wider in proportion.
    wider = error.widening if error else 1
    low, high = (_widened(value, end, wider, statistic.bounds) for end in over_items)
    ends = (low, high) if high - low > 1e-9 else None
    random = error.random if error else "items"
    return Interval(ends, None if ends else NO_VARIATION, random, "centred-t")


def _widened(value: float, end: float, times: float, bounds: Bounds) -> float:
    """Moves an end outwards, but between finite bounds no further than on Fisher's scale."""
    least, most = bounds
    span, moved = most - least, value + (end - value) * times
    if times > 1 and math.isfinite(span) and least < min(value, end) <= max(value, end) < most:
        start, stop = (logit((x - least) / span) for x in (value, end))
        slowed = float(least + span * expit(start + (stop - start) * times))
        return min(moved, slowed, key=lambda x: abs(x - value))
    return min(max(moved, min(least, value)), max(most, value))


def _resample(statistics: Sequence[Statistic], resamples: int, seed: int) -> list[Floats]:
    if not statistics:
        return []
    parts = [sparse.csr_array(each.parts.T) for each in statistics]
    items, random = parts[0].shape[1], np.random.default_rng(seed)
    block = max(1, _CELLS // max(items, *(each.shape[0] for each in parts)))
    blocks: list[list[Floats]] = [[] for _ in statistics]
    for start in range(0, resamples, block):
        weights = np.empty((items, min(block, resamples - start)))
        for column in weights.T:
            column[:] = np.bincount(random.integers(items, size=items, dtype=np.int32), None, items)
        with np.errstate(all="ignore"):
            for statistic, terms, values in zip(statistics, parts, blocks, strict=True):
                values.append(statistic.finish(terms @ weights))
    return [np.concatenate(values) for values in blocks]


def _percentiles(statistic: Statistic, values: Floats) -> Bounds | None:
    """Returns the percentile interval, corrected for being too narrow and low with few items.

    It is widened as by Student's t (Hesterberg, 2015). An item drawn twice raises the agreement
    expected by chance, so it is also moved until the resamples' median is the value itself.
    """
    defined = values[np.isfinite(values)]
    if len(defined) < (1 - _MOST_UNDEFINED) * len(values):
        return None
    n = min(statistic.n, statistic.parts.shape[0])
    tail = 100 * ndtr(stdtrit(n - 1, 0.025) * np.sqrt(n / (n - 1)))
    low, middle, high = np.percentile(defined, [tail, 50, 100 - tail])
    shift = statistic.value - middle
    return float(low + shift), float(high + shift)
