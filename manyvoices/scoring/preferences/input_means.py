"""Means of figures that come in groups, because several belong to one input."""

from collections.abc import Hashable, Mapping
from statistics import fmean
from typing import TypeVar

import numpy as np

from manyvoices.stats.intervals import Interval, interval_of_mean
from manyvoices.stats.sampling_error import Bounds, Influences, SamplingError, sampling_error

Pair = TypeVar("Pair", bound=Hashable)
# An input, and which of its pairs the figure is of.
Key = tuple[str, Pair]
# By figure and annotator, what the figure would be without them. None if it would have no value.
LeftOutFigures = Mapping[tuple[Key[Pair], str], float | None]


def error_over_inputs(
    values: Mapping[Key[Pair], float], without: LeftOutFigures[Pair]
) -> SamplingError | None:
    """Returns the error of the values' mean. With only one input, each value is its own item."""
    if (count := len(values)) < 2:
        return None
    mean, inputs = fmean(values.values()), np.unique([x for x, _ in values], return_inverse=True)[1]
    items = dict(zip(values, inputs.tolist() if inputs.any() else range(count), strict=True))
    effects = np.bincount([*items.values()], [(x - mean) / count for x in values.values()])
    judgements = [each for each in without if each[0] in values]
    after = np.array([without[each] for each in judgements], float)
    before, gone = np.array([values[key] for key, _ in judgements]), np.isnan(after)
    influences = Influences(
        np.array([items[key] for key, _ in judgements], np.int32),
        np.unique([name for _, name in judgements], return_inverse=True)[1].astype(np.int32),
        (before - np.where(gone, mean, after)) / count,
        gone / count,
    )
    return sampling_error(effects.astype(float), influences)


def interval_over_inputs(
    values: Mapping[Key[Pair], float], without: LeftOutFigures[Pair], bounds: Bounds
) -> Interval:
    return interval_of_mean(fmean(values.values()), error_over_inputs(values, without), bounds)


def means_without(
    given: Mapping[Key[Pair], Mapping[str, float]],
) -> LeftOutFigures[Pair]:
    """Leaves out each annotator from figures that are the mean of what annotators gave."""
    return {
        (key, name): (total - value) / (len(own) - 1) if len(own) > 1 else None
        for key, own in given.items()
        for total in [sum(own.values())]
        for name, value in own.items()
    }
