"""The default interval of a metric's correlation: Student's t on Fisher's z, from a jackknife.

A bootstrap of both systems and inputs counts the noise of single cells three times (Owen, 2007).
Here the jackknife is over one of the two. The other, and the annotators, add only the excess of
their variance over that of single cells, as in `manyvoices.stats.sampling_error`.
"""

import math

import numpy as np

from manyvoices.meta_evaluation.bootstrap import Progress
from manyvoices.meta_evaluation.influence import CellJudgements, effects, main_axis, residuals
from manyvoices.meta_evaluation.levels import (
    Coefficient,
    Level,
    correlate,
    correlate_at_level,
    mean,
)
from manyvoices.stats.arrays import Floats
from manyvoices.stats.intervals import Interval
from manyvoices.stats.sampling_error import Bounds, SamplingError, sampling_error

METHOD = "fisher-t"
# More systems or inputs than this are left out in groups, which bounds the time.
MOST_GROUPS = 100
ALIKE = "The systems and inputs are all alike, so the data cannot say how uncertain it is."


def jackknife_interval(
    metric: Floats,
    people: Floats,
    value: float,
    level: Level,
    coefficient: Coefficient,
    judgements: CellJudgements | None,
    progress: Progress,
) -> Interval:
    """`value` is the correlation of the two tables, which are NaN in the same cells."""
    error = _main_error(metric, people, level, coefficient, progress)
    if error is None:
        noun = ("systems", "inputs")[main_axis(level, metric.shape)]
        return Interval(None, f"An interval needs more {noun} whose scores differ.", method=METHOD)
    if not error.varies or abs(value) > 1 - 1e-9:
        return Interval(None, ALIKE, method=METHOD)
    influence = effects(metric, people, level)
    further = [
        influence.crossed_error(),
        *([influence.annotators_error(judgements)] if judgements else []),
    ]
    pearson = float(correlate_at_level(metric, people, level, "pearson"))
    added = sum(max(each.margin**2 - each.over_items.margin**2, 0) for each in further)
    # On Fisher's scale, Kendall's τ moves at most 2/π times as fast as Pearson's r.
    slope = (2 / math.pi if coefficient == "kendall" else 1) / max(1 - pearson**2, 1e-9)
    margin = math.hypot(error.margin / (1 - value**2), slope * math.sqrt(added))
    centres = [value]
    if level == "system" and metric.shape[1] > 1:
        centres += _without_noise(metric, people, value, coefficient)
    with np.errstate(divide="ignore"):
        least, most = np.arctanh([min(centres), max(centres)])
    low, high = math.tanh(least - margin), math.tanh(most + margin)
    return Interval((low, high), None, further[-1].random if judgements else "items", METHOD)


def _main_error(
    metric: Floats, people: Floats, level: Level, coefficient: Coefficient, progress: Progress
) -> SamplingError | None:
    """Returns the jackknife's error over the main axis, or None if too few members count."""
    if level == "summary":
        each = correlate(metric, people, coefficient)
        each = each[np.isfinite(each)]
        return sampling_error(each / len(each)) if len(each) > 1 else None
    if level == "system":
        metric, people = mean(metric, 1)[:, None], mean(people, 1)[:, None]
    axis = main_axis(level, metric.shape)
    size = metric.shape[axis]
    count, others = min(size, MOST_GROUPS), []
    # They are shuffled because neighbours in the order of names are often alike.
    groups = np.random.default_rng(0).permutation(size) % count
    for group in range(count):
        progress(group / count)
        x, y = (table.compress(groups != group, axis) for table in (metric, people))
        others.append(correlate_at_level(x, y, level, coefficient))
    if not np.isfinite(others).all():
        return None
    return sampling_error(np.array(others) * (count - 1) / count)


def _without_noise(
    metric: Floats, people: Floats, value: float, coefficient: Coefficient
) -> Bounds:
    """Estimates where a system-level correlation would lie with unlimited inputs.

    The noise that few inputs leave in the systems' means is taken out of their covariances
    (Spearman, 1904). If the systems differ by no more than that noise, it could be anywhere.
    """
    sizes = np.isfinite(metric).sum(axis=1)
    freedom = sizes.sum() - sum(metric.shape) + 1
    if freedom < 1:
        return value, value
    left = np.stack([residuals(table).ravel() for table in (metric, people)])
    seen = np.cov(mean(metric, 1), mean(people, 1))
    true = seen - left @ left.T / freedom * np.mean(1 / sizes)
    if true.diagonal().min() <= 0:
        return -1, 1
    before, after = (
        _from_pearson(x[0, 1] / math.sqrt(x[0, 0] * x[1, 1]), coefficient) for x in (seen, true)
    )
    moved = min(max(value + after - before, -1), 1)
    return moved, moved


def _from_pearson(r: float, coefficient: Coefficient) -> float:
    """Converts Pearson's r to the value that the coefficient has for normal scores."""
    r = min(max(r, -1), 1)
    if coefficient == "pearson":
        return r
    return (
        2 / math.pi * math.asin(r) if coefficient == "kendall" else 6 / math.pi * math.asin(r / 2)
    )
