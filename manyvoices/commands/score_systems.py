from collections.abc import Iterator
from functools import partial
from typing import Annotated, Unpack

import numpy as np

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import IntervalOptions, Pairs, resampling_of
from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Data, Source
from manyvoices.inference.system_means import MeanComparison, RatingDesign, compare_means
from manyvoices.interval_charts import IntervalChart
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.categorical import Categorical
from manyvoices.tables.cells import LARGEST, is_missing_among_words
from manyvoices.tables.reader import read_table
from manyvoices.tables.systems import (
    INPUT_COLUMNS,
    SYSTEM,
    SYSTEM_COLUMNS,
    bare_name,
    with_system_column,
)
from manyvoices.tables.table import Table
from manyvoices.text.strings import counted, fold

# The model holds a number for each rating and system.
MOST_SYSTEMS = 100
_PEOPLE = ("annotator", "rater", "worker", "participant", "judge", "coder")
# The columns that are taken, in this order, if an option names none.
USUAL_COLUMNS = {
    "input": (*INPUT_COLUMNS, "item", "item_id"),
    "annotator": tuple(name + ending for name in _PEOPLE for ending in ("", "_id")),
}


@file_command
def systems(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("one row for each rating")],
    *,
    score: Annotated[str, Option("the ratings", "COL")],
    system: Annotated[str | None, Option("what is compared (default system)", "COL")] = None,
    input: Annotated[str | None, Option("what an output is for (default input)", "COL")] = None,
    annotator: Annotated[str | None, Option("who rated (default annotator)", "COL")] = None,
    pairs: Pairs = False,
    **options: Unpack[IntervalOptions],
) -> Results:
    """Which system people rate higher, by a mixed model that allows for inputs and annotators.

    Returns each system's `mean` and `rank`, and the `variance` of each term. `pairs` adds each
    `mean_difference`, its `effect_size` and Holm's `mean_p`. A mean or a difference also has its
    standard error and degrees of freedom, as in `mean_se` and `mean_df`.
    """
    given = {"score": score, "system": system, "input": input, "annotator": annotator}
    named = {role: fold(name) for role, name in given.items() if name is not None}
    scores, design, columns = _read_ratings(Source.of(table), named, feedback)
    comparison = compare_means(scores, design, columns, resampling_of(options))
    chart = IntervalChart(f"Mean {columns['score']}", unbounded=True)
    return Results(
        comparison.results(pairs), {"mean": chart}, commentary=partial(_ties, comparison)
    )


def _read_ratings(
    source: Source, named: dict[str, str], feedback: ProgressReporter
) -> tuple[Floats, RatingDesign, dict[str, str]]:
    """Also returns the column that was read for each option."""
    usual = (name for names in USUAL_COLUMNS.values() for name in names)
    table = read_table(source, (*named.values(), *SYSTEM_COLUMNS, *usual), feedback)
    if len(set(named.values())) < len(named):
        raise InputError("--score, --system, --input and --annotator each need their own column.")
    if SYSTEM not in named and SYSTEM not in named.values():
        table = with_system_column(table, named.values(), required=True)
    columns = {SYSTEM: SYSTEM} | named
    for role, name in columns.items():
        table.column(name, option=f"--{role}")
    for role, names in USUAL_COLUMNS.items():
        free = {bare_name(x): x for x in table.columns if x not in columns.values()}
        found = [free[name] for name in map(bare_name, names) if name in free]
        if role not in columns and found:
            columns[role] = found[0]
        elif role not in columns:
            feedback.note(
                f"{table.name}: has no column {quoted(role)}, so the intervals do not allow for "
                f"ratings that share an {role}. Choose one with --{role}."
            )

    table, scores = _rated_rows(table, columns["score"], feedback)
    groups = (_groups(table, columns.get(role), role, feedback) for role in USUAL_COLUMNS)
    design = RatingDesign(_systems(table, columns[SYSTEM], feedback), *groups)
    return (
        scores,
        design,
        {x: columns[x] for x in ("score", SYSTEM, *USUAL_COLUMNS) if x in columns},
    )


def _rated_rows(table: Table, column: str, feedback: ProgressReporter) -> tuple[Table, Floats]:
    scores, problems = table.numbers(column)
    huge = np.flatnonzero(abs(scores) > LARGEST)[:10].tolist()
    refuse(problems + [table.problem(row, "has too large a score.") for row in huge])
    if not len(rated := np.flatnonzero(~np.isnan(scores))):
        raise InputError(f"{table.name}: has no numbers under {quoted(column)}.")
    if lacking := len(table) - len(rated):
        feedback.note(f"{table.name}: left out {counted(lacking, 'row')} with no score.")
    return (table.take(rated) if lacking else table), scores[rated]


def _systems(table: Table, column: str, feedback: ProgressReporter) -> Categorical[str]:
    system = Categorical(*table.keys(column))
    unnamed = np.flatnonzero(system.where(is_missing_among_words))[:10].tolist()
    refuse([table.problem(row, f"has no {column}.") for row in unnamed])
    if len(system.values) > MOST_SYSTEMS:
        raise InputError(
            f"{table.name}: has {len(system.values):,} names under {quoted(column)}, and at most "
            f"{MOST_SYSTEMS} can be compared. Choose another column with --system."
        )
    feedback.note_lookalikes(table.name, systems=system.values)
    return system


def _groups(table: Table, column: str | None, role: str, feedback: ProgressReporter) -> Ints | None:
    """Numbers the inputs or the annotators. A row that names none gets one of its own."""
    if column is None:
        return None
    groups = Categorical(*table.keys(column))
    if count := int((unknown := groups.where(is_missing_among_words)).sum()):
        feedback.note(
            f"{table.name}: found {counted(count, 'row')} with no {column}. "
            f"Each counts as another {role}."
        )
    feedback.note_lookalikes(table.name, **{f"{role}s": groups.values})
    return groups.codes_apart(unknown)


def _ties(comparison: MeanComparison) -> Iterator[str]:
    if len(comparison.standings) > 1 and not comparison.reason:
        yield "\n".join(
            f"{quoted(x.name)} cannot be told apart from {listed(x.level_with, 20)}."
            if x.level_with
            else f"{quoted(x.name)} differs from every other."
            for x in comparison.standings
        )
