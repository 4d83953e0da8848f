"""One-sided tests that one metric follows people better than another.

The permutation test swaps the two metrics' standardised scores at random (Deutsch, Dror and Roth,
2021). Williams's (1959) test assumes independent normal points. The tables, which are the two
metrics' and then people's, are NaN in the same cells.
"""

import math
from typing import Literal

import numpy as np

from manyvoices.meta_evaluation.bootstrap import Progress
from manyvoices.meta_evaluation.levels import BLOCK, Coefficient, Level, correlate_at_level
from manyvoices.results import Resampling
from manyvoices.stats.arrays import Floats

Swap = Literal["auto", "systems", "inputs", "cells"]


def swaps_to_test(swap: Swap, level: Level, systems: int, inputs: int) -> list[Swap]:
    """Returns what to swap, for one test each. A lead must pass them all.

    A metric errs alike on all of one system's outputs, so those must move together. It also errs
    alike on all the outputs for one input, but only the global level compares across inputs.
    """
    if swap != "auto":
        return [swap]
    if level != "global" or inputs == 1:
        return ["systems"]
    return ["inputs"] if systems == 1 else ["systems", "inputs"]


def permutation_test(
    tables: list[Floats],
    level: Level,
    coefficient: Coefficient,
    swap: Swap,
    resampling: Resampling,
    progress: Progress,
    wider: float = 1,
) -> tuple[float, float]:
    """Returns the p that the first metric is better, and the p that the second is.

    Swapping keeps people's scores fixed, so the lead is divided by `wider` to allow for annotators.
    """
    a, b, people = (((x - np.nanmean(x)) / np.nanstd(x))[..., None] for x in tables)

    def gap(one: Floats, other: Floats) -> Floats:
        first, second = (correlate_at_level(x, people, level, coefficient) for x in (one, other))
        return first - second

    shape = 1 if swap == "inputs" else a.shape[0], 1 if swap == "systems" else a.shape[1]
    random, total = np.random.default_rng(resampling.seed), resampling.resamples
    size, observed, above, below = max(BLOCK // 4 // a.size, 1), gap(a, b) / wider, 0, 0
    for start in range(0, total, size):
        progress(start / total)
        swapped = random.integers(0, 2, (*shape, min(size, total - start)), bool)
        gaps = gap(np.where(swapped, b, a), np.where(swapped, a, b))
        # An undefined permutation counts against both.
        above += int(np.sum(~(gaps < observed - 1e-12)))
        below += int(np.sum(~(gaps > observed + 1e-12)))
    return (1 + above) / (1 + total), (1 + below) / (1 + total)


def williams_test(
    tables: list[Floats], level: Level, n: int, wider: float = 1
) -> tuple[float, float] | None:
    """Returns both p-values for Pearson's r over n points, or None with too few points."""
    from scipy.special import stdtr

    first, second, between = (
        float(correlate_at_level(tables[i], tables[j], level, "pearson"))
        for i, j in ((0, 2), (1, 2), (0, 1))
    )
    if n < 4:
        return None
    det = max(1 - first**2 - second**2 - between**2 + 2 * first * second * between, 0)
    spread = 2 * det * (n - 1) / (n - 3) + ((first + second) / 2) ** 2 * (1 - between) ** 3
    gap = first - second if abs(first - second) > 1e-12 else 0
    t = gap / wider * math.sqrt((n - 1) * (1 + between) / max(spread, 1e-300))
    return float(stdtr(n - 3, -t)), float(stdtr(n - 3, t))
