"""`Result`, a figure that can be reported, and the result of a mean over items."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Self

import numpy as np

from manyvoices.stats.intervals import Interval, interval_of_mean
from manyvoices.stats.sampling_error import (
    UNBOUNDED,
    Bounds,
    Influences,
    SamplingError,
    sampling_error,
)
from manyvoices.stats.shared_members import with_shared_members
from manyvoices.version import VERSION

# This ends the signature of any result that rests on simulated annotators.
SIMULATED = "|annotators:simulated"
# By item and annotator, what the item's value would be without that annotator's judgement of it.
# None if it would have no value.
LeftOut = Mapping[tuple[str, str], float | None]
# Maps each item to its components. Items that share a component are not independent.
Members = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Resampling:
    resamples: int = 1000
    seed: int = 0


@dataclass(frozen=True)
class Result:
    """A figure with its 95% interval and n. The signature lists the settings that produced it."""

    measure: str
    subject: str | None
    value: float | None
    low: float | None
    high: float | None
    n: int
    # Why there is no value or, beside a value, why there is no interval.
    reason: str | None
    signature: str
    # If the value is a mean over items, each item's value.
    parts: Mapping[str, float] = field(default_factory=dict, repr=False)
    left_out: LeftOut = field(default_factory=dict, repr=False)
    # The ends of the scale.
    bounds: Bounds = field(default=UNBOUNDED, repr=False)
    members: Members = field(default_factory=dict, repr=False)

    def as_json(self) -> dict[str, Any]:
        unreported = ("parts", "left_out", "bounds", "members")
        return {name: x for name, x in vars(self).items() if name not in unreported}

    def stamped(self, more: str) -> Self:
        return replace(self, signature=self.signature + more)


def signature(measure: str, settings: Mapping[str, object], resampling: Resampling) -> str:
    stamp = {**settings, **vars(resampling), "version": VERSION}
    return "|".join([measure, *(f"{name}:{value}" for name, value in stamp.items())])


def setting_of(signature: str, name: str) -> str:
    """Returns a setting's value, or "" if the signature has no such setting."""
    _, found, rest = signature.rpartition(f"|{name}:")
    return rest.partition("|")[0] if found else ""


def mean_result(
    measure: str,
    subject: str | None,
    parts: Mapping[str, float],
    settings: Mapping[str, object],
    resampling: Resampling,
    reason: str,
    bounds: Bounds = UNBOUNDED,
    left_out: LeftOut | None = None,
    members: Members | None = None,
) -> Result:
    """Returns the mean over items. With no items it is undefined, for the `reason` given.

    `bounds` are the ends of the scale. Without `left_out`, the annotators are taken as fixed.
    """
    if not parts:
        stamp = signature(measure, settings, resampling)
        return Result(measure, subject, None, None, None, 0, reason, stamp)
    value, left_out, interval = fmean(parts.values()), left_out or {}, Interval(None)
    if resampling.resamples:
        interval = interval_of_mean(value, error_of_mean(parts, left_out, members), bounds)
    low, high = interval.bounds or (None, None)
    stamp = signature(measure, {**settings, **interval.settings}, resampling)
    result = Result(measure, subject, value, low, high, len(parts), interval.reason, stamp)
    return replace(result, parts=parts, left_out=left_out, bounds=bounds, members=members or {})


def error_of_mean(
    parts: Mapping[str, float], left_out: LeftOut, members: Members | None = None
) -> SamplingError | None:
    """Returns the sampling error of the mean of `parts`, or None with fewer than two items."""
    if (count := len(parts)) < 2:
        return None
    # Sorting keeps the order of the input from changing the last digits.
    items = {item: number for number, item in enumerate(sorted(parts))}
    values = np.array([parts[item] for item in items], dtype=float)
    judgements = sorted(key for key in left_out if key[0] in items)
    item = np.array([items[name] for name, _ in judgements], dtype=np.int32)
    annotator = np.unique([name for _, name in judgements], return_inverse=True)[1]
    # Removing an item's only judgement removes the item, which is as if it had the mean.
    after = np.array([left_out[key] for key in judgements], dtype=float)
    gone = np.isnan(after)
    effect = (values[item] - np.where(gone, values.mean(), after)) / count
    influences = Influences(item, annotator.astype(np.int32), effect, gone / count)
    error = sampling_error((values - values.mean()) / count, influences)
    return with_shared_members(error, values, [members[x] for x in items]) if members else error


def left_out_of_means(judgements: Iterable[tuple[str, str | None, float]]) -> LeftOut:
    """Builds `LeftOut` from (item, annotator, value), where items are means of their judgements."""
    by_item: defaultdict[str, list[tuple[str | None, float]]] = defaultdict(list)
    for item, annotator, value in judgements:
        by_item[item].append((annotator, value))
    left_out: dict[tuple[str, str], float | None] = {}
    for item, given in by_item.items():
        total, counts = sum(value for _, value in given), Counter(name for name, _ in given)
        sums: defaultdict[str | None, float] = defaultdict(float)
        for annotator, value in given:
            sums[annotator] += value
        for name in filter(None, counts):
            others = len(given) - counts[name]
            left_out[item, name] = (total - sums[name]) / others if others else None
    return left_out
