"""Checks metrics against one of a study's human scores, and keeps the latest checks."""

import math
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from django.db.models import QuerySet
from django.utils import timezone

from analysis.analysing import GRIDS
from analysis.metrics.catalogue import METRICS
from analysis.metrics.scored import SIDES
from analysis.models import MetricCheck, Report
from analysis.outcomes import last_removal
from analysis.reports import current_report
from analysis.results import SIMULATED, Resampling, Result
from analysis.trust.checking import Method, comparisons, correlations
from analysis.trust.grids import Grid
from analysis.trust.page import check_page
from analysis.trust.uploads import PEOPLE, scores_for
from annotation.records import JSON
from projects.errors import InputError
from projects.feedback import Feedback
from projects.jobs.queue import enqueue
from projects.models import Job, Study
from projects.studies import changing
from projects.text import digest, fold
from projects.transactions import writing
from projects.version import VERSION

KEPT = 6
# Tests grow with the square of the metrics, and each then needs more permutations.
MOST_TESTED = 12


@dataclass(frozen=True)
class Order(Method):
    # A section's key and its grid's, with a slash between them.
    score: str = ""
    # Each is `built-in:` and a family, `given:` and a title, or `own:` and a name.
    metrics: tuple[str, ...] = ()
    side: str = "f1"


@dataclass(frozen=True)
class _Column:
    title: str
    values: list[float | None]
    higher_is_better: bool = True
    # For its signature.
    settings: str = ""


def offered(report: Report | None) -> dict[str, JSON]:
    """The outline of each human score, by what an order calls it."""
    return {
        f"{section['key']}/{x['key']}": x
        | {"of": section["title"], "simulated": section["simulated"]}
        for section in (report.sections if report else [])
        for x in section.get("grids", [])
    }


def grid_of(report: Report, outline: JSON) -> Grid:
    return Grid.from_json(report.details.get(section=GRIDS, number=outline["number"]).data)


def kept_checks(study: Study) -> QuerySet[MetricCheck]:
    """Without their large fields."""
    checks = study.metric_checks.filter(created__gt=last_removal(study))
    return checks.defer("results", "table", "scored")


def order_check(study: Study, order: Order) -> Job:
    return enqueue(study, "metrics", "Checking the metrics", **asdict(order))


def make_check(study: Study, order: Order, feedback: Feedback) -> None:
    began, report = timezone.now(), current_report(study, feedback)
    if not (outline := offered(report).get(order.score)):
        raise InputError("the study no longer has that score. Choose another.")
    grid, scored = grid_of(report, outline), JSON()
    columns = _distinct(list(_columns(study, grid, order, scored, feedback)))
    if not columns:
        raise InputError("none of the chosen metrics is there for this score. Choose others.")
    results = _results(grid, columns, order, feedback)
    results = [x.stamped(SIMULATED * outline["simulated"]) for x in results]
    page = check_page(results, order) | grid.outline()
    page |= {"simulated": outline["simulated"], "notes": feedback.notes}
    table = [["system", "input", PEOPLE, *(x.title for x in columns)]] + [
        [x.system or "all", x.input, x.score, *(y.values[n] for y in columns)]
        for n, x in enumerate(grid.cells)
    ]
    check = MetricCheck(
        study=study, order=asdict(order), mark=report.mark, page=page, created=began
    )
    check.results, check.table, check.scored = [x.as_json() for x in results], table, scored
    with changing(study.key), writing():
        if last_removal(study) >= began:
            raise InputError("answers were removed meanwhile. Check the metrics again.")
        study.metric_checks.filter(order=check.order).delete()
        check.save()
        kept = list(study.metric_checks.values_list("pk", flat=True)[:KEPT])
        study.metric_checks.exclude(pk__in=kept).delete()


def _results(
    grid: Grid, columns: list[_Column], method: Method, feedback: Feedback
) -> list[Result]:
    people = grid.table([x.score for x in grid.cells])
    tables = {x.title: grid.table(x.values) * (1 if x.higher_is_better else -1) for x in columns}
    for x in columns:
        if lacking := x.values.count(None):
            feedback.note(f"{x.title} has no score for {lacking:,} of {len(x.values):,} outputs.")
        if not x.higher_is_better:
            feedback.note(f"Lower is better for {x.title}, so its scores were negated.")
    stamps = {x.title: f"|human:{grid.key}{x.settings}" for x in columns}
    found = correlations(people, tables, method, Resampling(), feedback)
    found = [x.stamped(stamps[x.subject or ""]) for x in found]
    if len(tables) <= MOST_TESTED:
        return found + comparisons(people, tables, method, Resampling(), feedback)
    feedback.note(f"Choose up to {MOST_TESTED} metrics to have them tested against each other.")
    return found


def _columns(
    study: Study, grid: Grid, order: Order, scored: JSON, feedback: Feedback
) -> Iterator[_Column]:
    for kind, _, name in (x.partition(":") for x in order.metrics):
        if kind == "given" and name in grid.given:
            yield _Column(name, list(grid.given[name]))
        elif kind == "own" and (own := study.own_metrics.filter(name=name).first()):
            yield _Column(name, scores_for(own, grid), own.higher_is_better, "|metric:uploaded")
        elif kind == "built-in" and grid.references:
            for key, column in _built_in(study, grid, name, scored, feedback):
                side = key.rpartition("_")[2]
                if side == order.side or side not in SIDES:
                    yield _Column(**column)


def _built_in(
    study: Study, grid: Grid, family: str, scored: JSON, feedback: Feedback
) -> list[tuple[str, JSON]]:
    texts = [x.text for x in grid.cells], [grid.references.get(x.item, []) for x in grid.cells]
    mark = digest([VERSION, os.environ.get("MANYVOICES_EMBEDDINGS", ""), family, texts])
    earlier = study.metric_checks.filter(scored__has_key=mark).values_list("scored", flat=True)
    scored[mark] = (earlier.first() or {}).get(mark) or [
        (x.name, vars(_Column(x.title, _or_none(x.values.tolist()), x.higher_is_better, stamp)))
        for x in METRICS[family].score(*texts, feedback)
        for stamp in ["".join(f"|{name}:{value}" for name, value in x.settings.items())]
    ]
    return list(scored[mark])


def _or_none(values: list[float]) -> list[float | None]:
    return [x if math.isfinite(x) else None for x in values]


def _distinct(columns: list[_Column]) -> list[_Column]:
    """An uploaded metric may have the name of a built-in one."""
    taken, found = {"system", "input", PEOPLE}, []
    for column in columns:
        while fold(column.title) in taken:
            column = replace(column, title=f"{column.title} (yours)")
        taken.add(fold(column.title))
        found.append(column)
    return found
