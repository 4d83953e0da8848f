"""A lead's own metrics: scores for a study's outputs, from a table."""

from collections.abc import Sequence

import numpy as np

from analysis.metric_checks.requests import PEOPLE
from analysis.models import OwnMetric
from manyvoices.errors import listed, quoted
from manyvoices.files.source import Source
from manyvoices.meta_evaluation.grids import Grid
from manyvoices.meta_evaluation.tables import read_scores
from manyvoices.progress import ProgressReporter
from projects.database.transactions import write_transaction
from projects.models import Study

MOST = 50


def add_metrics(
    study: Study,
    source: Source,
    higher_is_better: bool,
    grids: Sequence[Grid],
    feedback: ProgressReporter,
) -> list[OwnMetric]:
    """Stores a metric for each column of numbers, replacing any earlier one of the same name."""
    read, found = read_scores(source, feedback), []
    for name, table in read.columns.items():
        scores: dict[str, dict[str, float]] = {}
        for row, column in np.argwhere(np.isfinite(table)).tolist():
            scores.setdefault(read.systems[row], {})[read.inputs[column]] = float(
                table[row, column]
            )
        if name != PEOPLE:
            found.append(OwnMetric(name=name[:200], scores=scores))
    if not found:
        raise source.error(f"has no column of a metric's scores beside {PEOPLE!r}.")
    cells = [x for grid in grids for x in grid.cells]
    if read.systems == [""] and any(len({y.item for y in x.cells}) < len(x.cells) for x in grids):
        raise source.error("has no column 'system', and several systems share an input here.")
    given = {(system, key) for x in found for system, own in x.scores.items() for key in own}
    unknown = sorted(given - {key for x in cells for key in x.names})
    if len(unknown) == len(given):
        raise source.error(
            f"none of its rows is an output that people have scored. It has {_named(unknown[0])}, "
            f"where the study has, for instance, {_named(cells[0][:2])}."
        )
    if unknown:
        feedback.note(
            f"{source.name}: people have not scored {len(unknown):,} of its rows, such as "
            f"{_named(unknown[0])}."
        )
    names = {x.name for x in found}
    with write_transaction():
        if study.own_metrics.exclude(name__in=names).count() + len(names) > MOST:
            raise source.error(f"a study holds up to {MOST} metrics. This adds {listed(names)}.")
        return [
            study.own_metrics.update_or_create(
                name=x.name, defaults={"scores": x.scores, "higher_is_better": higher_is_better}
            )[0]
            for x in found
        ]


def _named(key: Sequence[str]) -> str:
    return f"the input {quoted(key[1])}" + (f" of the system {quoted(key[0])}" if key[0] else "")
