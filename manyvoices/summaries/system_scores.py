"""Averages the scores of single summaries into a score for each system."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from manyvoices.inference.judged_values import JudgedValue, average, judged_mean
from manyvoices.interval_charts import IntervalChart
from manyvoices.results import Resampling, Result
from manyvoices.stats.sampling_error import Bounds
from manyvoices.stats.statistic import SHARE

# A system, a document, and the score of that summary against one reference or set of them.
SummaryScore = tuple[str, str, JudgedValue]


def system_results(
    measure: str,
    scores: Iterable[SummaryScore],
    settings: Mapping[str, object],
    resampling: Resampling,
    systems: Iterable[str] = (),
) -> list[Result]:
    """Averages within documents, then over them. `systems` get a result even with no score."""
    by_system: dict[str, defaultdict[str, list[JudgedValue]]] = {
        x: defaultdict(list) for x in systems
    }
    for system, document, score in scores:
        by_system.setdefault(system, defaultdict(list))[document].append(score)
    reason = "None of the system's summaries has been judged in full."
    means = {
        name: {x: average(y) for x, y in by_system[name].items()} for name in sorted(by_system)
    }
    return [
        judged_mean(measure, name, values, settings, resampling, reason, score_bounds(settings))
        for name, values in means.items()
    ]


def score_bounds(settings: Mapping[str, object]) -> Bounds:
    """Returns a score's range, which has no upper end under SacreROUGE's convention."""
    return (0, math.inf) if settings.get("way") == "sacrerouge" else SHARE


def coverage_chart(name: str) -> IntervalChart:
    return IntervalChart(f"{name} (higher covers more)")
