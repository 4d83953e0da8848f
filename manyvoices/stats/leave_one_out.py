"""Adds the jackknife over annotators to a statistic whose sums are computed item by item."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import Statistic

# An item's row, an annotator, and what that row would be without the annotator's judgement.
RowWithout = tuple[int, str, Sequence[float]]


def with_annotators(statistic: Statistic, rows: Callable[[], Iterable[RowWithout]]) -> Statistic:
    """The statistic's parts must be dense. `rows` is called only if an interval is wanted."""

    def influences(slopes: Floats) -> Influences:
        omissions, parts = list(rows()), statistic.parts
        item = np.array([row[0] for row in omissions], dtype=np.int32)
        annotator = np.unique([row[1] for row in omissions], return_inverse=True)[1].astype(
            np.int32
        )
        after = np.array([row[2] for row in omissions], dtype=float).reshape(-1, len(slopes))
        gone = parts[item].any(axis=1) & ~after.any(axis=1)
        weight = gone / np.count_nonzero(parts.any(axis=1))
        return Influences(item, annotator, (parts[item] - after) @ slopes, weight)

    return replace(statistic, influences=influences)
