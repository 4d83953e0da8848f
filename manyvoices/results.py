"""A number that can be reported: with its n, its interval and its signature, or a reason."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Self

import numpy as np

from manyvoices.stats.sampling_error import (
    UNBOUNDED,
    Bounds,
    Influences,
    SamplingError,
    sampling_error,
)
from manyvoices.stats.shared_members import with_shared_members
from manyvoices.stats.statistic import Interval, interval_of_mean
from manyvoices.version import VERSION

# Ends the signature of whatever rests on simulated annotators.
SIMULATED = "|annotators:simulated"
# By item and annotator, what the item's value would be without that annotator's judgement of it.
# None if it would have no value.
LeftOut = Mapping[tuple[str, str], float | None]
# By item, the parts of it that other items may have too, such as the word groups of a game.
Members = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Resampling:
    resamples: int = 1000
    seed: int = 0


@dataclass(frozen=True)
class Result:
    measure: str
    subject: str | None
    value: float | None
    low: float | None
    high: float | None
    n: int
    # Why there is no value or, beside a value, why there is no interval.
    reason: str | None
    signature: str
    # What the value is the mean of, by item.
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
    """Empty if the signature has no such setting."""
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
    """The mean over items. With no items it is undefined, for the reason given.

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
    found = Result(measure, subject, value, low, high, len(parts), interval.reason, stamp)
    return replace(found, parts=parts, left_out=left_out, bounds=bounds, members=members or {})


def error_of_mean(
    parts: Mapping[str, float], left_out: LeftOut, members: Members | None = None
) -> SamplingError | None:
    """None with fewer than two items."""
    if (count := len(parts)) < 2:
        return None
    # In order, so that the order of the input does not move the last digits.
    items = {item: number for number, item in enumerate(sorted(parts))}
    values = np.array([parts[item] for item in items], dtype=float)
    judgements = sorted(key for key in left_out if key[0] in items)
    item = np.array([items[name] for name, _ in judgements], dtype=np.int32)
    annotator = np.unique([name for _, name in judgements], return_inverse=True)[1]
    # Without its only judgement an item is gone, which is as if it had the mean.
    after = np.array([left_out[key] for key in judgements], dtype=float)
    gone = np.isnan(after)
    effect = (values[item] - np.where(gone, values.mean(), after)) / count
    influences = Influences(item, annotator.astype(np.int32), effect, gone / count)
    error = sampling_error((values - values.mean()) / count, influences)
    return with_shared_members(error, values, [members[x] for x in items]) if members else error


def left_out_of_means(judgements: Iterable[tuple[str, str | None, float]]) -> LeftOut:
    """For items whose value is the mean of their judgements, each an item, annotator and value."""
    by_item: defaultdict[str, list[tuple[str | None, float]]] = defaultdict(list)
    for item, annotator, value in judgements:
        by_item[item].append((annotator, value))
    found: dict[tuple[str, str], float | None] = {}
    for item, own in by_item.items():
        total, counts = sum(value for _, value in own), Counter(name for name, _ in own)
        sums: defaultdict[str | None, float] = defaultdict(float)
        for annotator, value in own:
            sums[annotator] += value
        for name in filter(None, counts):
            others = len(own) - counts[name]
            found[item, name] = (total - sums[name]) / others if others else None
    return found
