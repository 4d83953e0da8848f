"""Resamples of a correlation between two tables, with the same draw for both.

A resample is how many times each system and each input was drawn.
"""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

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

ResampledAxes = Literal["both", "systems", "inputs"]
# Is told the share of the work that is done.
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
    """NaN for a resample in which the correlation is undefined."""
    (rows, columns), total = x.shape, resampling.resamples
    if level == "system":
        way, size = _of_means, BLOCK // max(rows, columns)
    elif level == "summary" and rows <= _MOST_PAIRED:
        way, size = _by_products, 2 * BLOCK // max(rows * rows // 2, columns)
    else:
        way, size = _by_copies, BLOCK // x.size
    size, found = max(size, 1), np.empty(total)
    # A generator for each axis, so that the draws do not depend on the size of a block.
    of_rows, of_columns = np.random.default_rng(resampling.seed).spawn(2)
    for start in range(0, total, size):
        progress(start / total)
        count = min(size, total - start)
        systems = _draw_indices(of_rows if over != "inputs" else None, count, rows)
        inputs = _draw_indices(of_columns if over != "systems" else None, count, columns)
        found[start : start + count] = way(x, y, systems, inputs, level, coefficient)
    return found


def _draw_indices(random: np.random.Generator | None, count: int, size: int) -> np.ndarray:
    if random is None:
        return np.broadcast_to(np.arange(size), (count, size))
    return (random.random((count, size)) * size).astype(np.intp)


def _draw_counts(drawn: np.ndarray) -> Floats:
    places = drawn + drawn.shape[1] * np.arange(len(drawn))[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _by_copies(
    x: Floats, y: Floats, systems: np.ndarray, inputs: np.ndarray, level: Level, way: Coefficient
) -> Floats:
    cells = systems.T[:, None], inputs.T[None]
    return correlate_at_level(x[cells], y[cells], level, way)


def _of_means(
    x: Floats, y: Floats, systems: np.ndarray, inputs: np.ndarray, level: Level, way: Coefficient
) -> Floats:
    times = _draw_counts(inputs).T
    sizes = np.isfinite(x) @ times
    a, b = (
        np.take_along_axis(ratio(np.nan_to_num(z) @ times, sizes), systems.T, 0) for z in (x, y)
    )
    return correlate_means(a, b, way)


def _by_products(
    x: Floats, y: Floats, systems: np.ndarray, inputs: np.ndarray, level: Level, way: Coefficient
) -> Floats:
    """The mean over inputs, where each input's sums are a matrix product of the systems' counts."""
    times, total, weight = _draw_counts(inputs), np.zeros(len(inputs)), np.zeros(len(inputs))
    sums = _rank_sums if way == "spearman" else _pair_sums
    for part, (both, own, other) in sums(x, y, _draw_counts(systems), way):
        spread = np.sqrt(np.multiply(own, other, dtype=float))
        counted = times[:, part] * (spread > 0)
        total += np.einsum("bi,bi->b", counted, both / np.maximum(spread, 1e-300))
        weight += counted.sum(1)
    return ratio(total, weight)


def _pair_sums(
    x: Floats, y: Floats, times: Floats, way: Coefficient
) -> Iterator[tuple[slice, list[Floats]]]:
    """Kendall's sums are over the signs of pairs' differences, and Pearson's over their sizes."""
    first, second = np.triu_indices(len(x), 1)
    kind: Any = (
        np.float32 if way == "kendall" else np.float64
    )  # Whole numbers this small are exact.
    times = times.astype(kind)
    pairs = times[:, first] * times[:, second]
    for part in _column_blocks(x.shape[1], max(pairs.shape)):
        a, b = (
            signs(z[first, part], z[second, part]).astype(kind)
            if way == "kendall"
            else np.nan_to_num(z[first, part] - z[second, part])
            for z in (x, y)
        )
        yield part, [pairs @ (a * b), pairs @ (a * a), pairs @ (b * b)]


def _rank_sums(
    x: Floats, y: Floats, times: Floats, _: Coefficient
) -> Iterator[tuple[slice, list[Floats]]]:
    """A system's centred rank is those drawn below it less those drawn above it, halved."""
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
