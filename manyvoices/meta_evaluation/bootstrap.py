"""The bootstrap of a metric's correlation with people (Deutsch, Dror and Roth, 2021).

It draws systems, inputs or both with replacement, with the same draw for both tables. Ranks change
in every resample, so the correlation is no function of sums over items, as `stats.statistic` needs.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from manyvoices.meta_evaluation.binned_ranks import MOST_SORTED_CELLS, BinnedRanks
from manyvoices.meta_evaluation.levels import (
    BLOCK,
    Coefficient,
    Level,
    correlate_at_level,
    correlate_means,
    ratio,
    signs,
)
from manyvoices.results import Resampling
from manyvoices.stats.arrays import Floats
from manyvoices.stats.ranks import correlation

ResampledAxes = Literal["both", "systems", "inputs"]
# A callback that takes the share of the work that is done.
Progress = Callable[[float], None]
# With more systems than this, their pairs are too many to hold.
_MOST_PAIRED = 300


def bootstrap_correlations(
    x: Floats,
    y: Floats,
    level: Level,
    coefficient: Coefficient,
    over: ResampledAxes,
    resampling: Resampling,
    progress: Progress,
) -> Floats:
    """Returns the correlation in each resample, or NaN where it is undefined."""
    (rows, columns), total = x.shape, resampling.resamples
    correlate_block: Callable[[np.ndarray, np.ndarray], Floats]
    if level == "system":
        correlate_block, size = partial(_of_means, x, y, coefficient), BLOCK // max(rows, columns)
    elif level == "summary" and rows <= _MOST_PAIRED:
        correlate_block = partial(_by_products, x, y, coefficient)
        size = 2 * BLOCK // max(rows * rows // 2, columns)
    elif level == "global" and coefficient == "pearson":
        correlate_block, size = partial(_of_moments, x, y), BLOCK // max(rows, columns)
    elif is_binned(x, level, coefficient):
        correlate_block, size = partial(_by_bins, BinnedRanks(x, y, coefficient)), BLOCK // x.size
    else:
        correlate_block, size = partial(_by_copies, x, y, level, coefficient), BLOCK // x.size
    size, correlations = max(size, 1), np.empty(total)
    # A generator for each axis, so that the draws do not depend on the size of a block.
    of_rows, of_columns = np.random.default_rng(resampling.seed).spawn(2)
    for start in range(0, total, size):
        progress(start / total)
        count = min(size, total - start)
        systems = _draw_indices(of_rows if over != "inputs" else None, count, rows)
        inputs = _draw_indices(of_columns if over != "systems" else None, count, columns)
        correlations[start : start + count] = correlate_block(systems, inputs)
    return correlations


def is_binned(x: Floats, level: Level, coefficient: Coefficient) -> bool:
    return level == "global" and coefficient != "pearson" and x.size > MOST_SORTED_CELLS


def _draw_indices(random: np.random.Generator | None, count: int, size: int) -> np.ndarray:
    if random is None:
        return np.broadcast_to(np.arange(size), (count, size))
    return (random.random((count, size)) * size).astype(np.intp)


def _draw_counts(drawn: np.ndarray) -> Floats:
    places = drawn + drawn.shape[1] * np.arange(len(drawn))[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _by_bins(ranks: BinnedRanks, systems: np.ndarray, inputs: np.ndarray) -> Floats:
    return np.array(list(map(ranks.correlation, _draw_counts(systems), _draw_counts(inputs))))


def _of_moments(x: Floats, y: Floats, systems: np.ndarray, inputs: np.ndarray) -> Floats:
    """Pearson's correlation of all cells needs only six sums, each of which is a matrix product."""
    a, b = (np.nan_to_num(z - np.nanmean(z)) for z in (x, y))
    rows, columns = _draw_counts(systems), _draw_counts(inputs)
    terms = (np.isfinite(x), a, b, a * a, b * b, a * b)
    with np.errstate(all="ignore"):
        return correlation(np.array([((rows @ term) * columns).sum(1) for term in terms]))


def _by_copies(
    x: Floats,
    y: Floats,
    level: Level,
    coefficient: Coefficient,
    systems: np.ndarray,
    inputs: np.ndarray,
) -> Floats:
    cells = systems.T[:, None], inputs.T[None]
    return correlate_at_level(x[cells], y[cells], level, coefficient)


def _of_means(
    x: Floats, y: Floats, coefficient: Coefficient, systems: np.ndarray, inputs: np.ndarray
) -> Floats:
    times = _draw_counts(inputs).T
    sizes = np.isfinite(x) @ times
    a, b = (
        np.take_along_axis(ratio(np.nan_to_num(z) @ times, sizes), systems.T, 0) for z in (x, y)
    )
    return correlate_means(a, b, coefficient)


def _by_products(
    x: Floats, y: Floats, coefficient: Coefficient, systems: np.ndarray, inputs: np.ndarray
) -> Floats:
    """Averages over inputs, with each input's sums as a matrix product of the systems' counts."""
    times, total, weight = _draw_counts(inputs), np.zeros(len(inputs)), np.zeros(len(inputs))
    sums = _rank_sums if coefficient == "spearman" else _pair_sums
    for part, (both, own, other) in sums(x, y, _draw_counts(systems), coefficient):
        spread = np.sqrt(np.multiply(own, other, dtype=float))
        counted = times[:, part] * (spread > 0)
        total += np.einsum("bi,bi->b", counted, both / np.maximum(spread, 1e-300))
        weight += counted.sum(1)
    return ratio(total, weight)


def _pair_sums(
    x: Floats, y: Floats, times: Floats, coefficient: Coefficient
) -> Iterator[tuple[slice, list[Floats]]]:
    """Kendall's sums are over the signs of pairs' differences, and Pearson's over their sizes."""
    first, second = np.triu_indices(len(x), 1)
    # Kendall's sums are whole numbers that are small enough to be exact in float32.
    dtype: Any = np.float32 if coefficient == "kendall" else np.float64
    times = times.astype(dtype)
    pairs = times[:, first] * times[:, second]
    for part in _column_blocks(x.shape[1], max(pairs.shape)):
        a, b = (
            signs(z[first, part], z[second, part]).astype(dtype)
            if coefficient == "kendall"
            else np.nan_to_num(z[first, part] - z[second, part])
            for z in (x, y)
        )
        yield part, [pairs @ (a * b), pairs @ (a * a), pairs @ (b * b)]


def _rank_sums(
    x: Floats, y: Floats, times: Floats, _: Coefficient
) -> Iterator[tuple[slice, list[Floats]]]:
    """A system's centred rank is half of: the number drawn below it minus the number above it."""
    rows, times = len(x), times.astype(np.float32)
    for part in _column_blocks(x.shape[1], rows * max(times.shape)):
        a, b = (
            (times @ signs(z[None, :, part], z[:, None, part]).reshape(rows, -1))
            .reshape(len(times), rows, -1)
            .astype(float)
            for z in (x, y)
        )
        yield part, [(times[:, None] @ z)[:, 0] for z in (a * b, a * a, b * b)]


def _column_blocks(columns: int, cells_each: int) -> list[slice]:
    step = max(BLOCK // cells_each, 1)
    return [slice(start, start + step) for start in range(0, columns, step)]
