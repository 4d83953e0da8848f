"""The 95% percentile bootstrap interval of a mean, resampling the items that it is taken over."""

import numpy as np
from numpy.typing import ArrayLike

# Bounds the memory of one block of resamples.
_CELLS = 2_000_000


def mean_interval(values: ArrayLike, resamples: int, seed: int) -> tuple[float, float] | None:
    """None with no resamples or a single value."""
    # Sorted, so that the order of the input does not move the interval.
    ordered = np.sort(np.asarray(values, dtype=float))
    if not resamples or len(ordered) < 2:
        return None
    random, block = np.random.default_rng(seed), max(1, _CELLS // len(ordered))
    means = [
        random.choice(ordered, (min(block, resamples - start), len(ordered))).mean(axis=1)
        for start in range(0, resamples, block)
    ]
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return float(low), float(high)
