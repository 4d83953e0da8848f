"""Turns statistics into results that can be reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from manyvoices.results import Resampling, Result, signature
from manyvoices.stats.intervals import Interval, intervals
from manyvoices.stats.statistic import Estimate, Statistic, Undefined

NO_VARIATION = "The items do not differ enough for it to be computed."


@dataclass(frozen=True)
class EstimateRequest:
    measure: str
    subject: str | None
    estimate: Estimate
    settings: Mapping[str, object] = field(default_factory=dict)


def estimate(
    wanted: Sequence[EstimateRequest],
    settings: Mapping[str, object],
    resampling: Resampling,
    named: bool = True,
) -> list[Result]:
    """Returns a result for each request. All must be over the same items.

    Unless the annotators are `named`, only the items are treated as a sample.
    """
    values = {
        n: x.estimate.value for n, x in enumerate(wanted) if isinstance(x.estimate, Statistic)
    }
    defined = {
        n: x.estimate
        for n, x in enumerate(wanted)
        if isinstance(x.estimate, Statistic) and math.isfinite(values[n])
    }
    found = intervals(list(defined.values()), resampling.resamples, resampling.seed, named)
    bounds = dict(zip(defined, found, strict=True))
    results = []
    for n, request in enumerate(wanted):
        interval = bounds.get(n, Interval(None))
        low, high = interval.bounds or (None, None)
        reason = (
            request.estimate.reason if isinstance(request.estimate, Undefined) else NO_VARIATION
        )
        value, why = (values[n], interval.reason) if n in defined else (None, reason)
        stamp = signature(
            request.measure, {**settings, **request.settings, **interval.settings}, resampling
        )
        results.append(
            Result(
                request.measure, request.subject, value, low, high, request.estimate.n, why, stamp
            )
        )
    return results


def value_of(each: Estimate) -> float | None:
    return each.value if isinstance(each, Statistic) and math.isfinite(each.value) else None
