"""Reads a table of scores: a row for each system and input, and a column for each score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manyvoices.errors import quoted, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.stats.arrays import Floats
from manyvoices.tables.reader import read_table
from manyvoices.tables.systems import SYSTEM, SYSTEM_COLUMNS, system_columns, with_system_column
from manyvoices.tables.table import Categories, Table
from manyvoices.text.strings import fold

INPUT = ("input", "item", "document", "id")
_KEYS = (SYSTEM, *INPUT)
MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class ScoreTable:
    """Both lists are sorted. A table with no `system` column has the one system ""."""

    systems: list[str]
    inputs: list[str]
    # By column: systems × inputs, with NaN for a missing cell.
    columns: dict[str, Floats]


def _keys(table: Table, name: str) -> Categories:
    keys = table.keys(name)
    if not keys.values[0]:
        empty = np.flatnonzero(keys.codes == 0)[:10].tolist()
        refuse([table.problem(row, f"has no {name}.") for row in empty])
    return keys


def _named_like_systems(table: Table) -> list[str]:
    """Columns such as `llm` that hold numbers, and so are a metric's scores."""
    columns = [x for x in system_columns(table.columns) if x != SYSTEM and not x.endswith("id")]
    return [x for x in columns if not table.numbers(x)[1]]


def read_scores(
    source: Source, feedback: ProgressReporter, wanted: Sequence[str] = (), others: bool = True
) -> ScoreTable:
    """Reads the `wanted` columns and, with `others`, every other one that has numbers."""
    wanted = [fold(x) for x in wanted]
    table = read_table(source, (*SYSTEM_COLUMNS, *INPUT, *wanted), feedback)
    for name in wanted:
        table.column(name, option="--human or --metric")
    table = with_system_column(table, [*wanted, *_named_like_systems(table)])
    inputs, columns = _keys(table, table.column(*INPUT))
    named = SYSTEM in table.columns
    systems, rows = _keys(table, SYSTEM) if named else ([""], np.zeros(len(table), np.int32))
    names = [*wanted, *(x for x in table.columns if others and x not in _KEYS)]
    scores, problems = dict[str, Floats](), list[str]()
    for name in dict.fromkeys(names):
        values, faults = table.numbers(name)
        if name in wanted or not np.isnan(values).all():
            scores[name] = values
            problems += faults
        elif faults:
            feedback.note(f"{table.name}: left out the column {quoted(name)}, as it holds text.")
    refuse(problems)
    if others and len(scores) == len(set(wanted)):
        raise source.error("has no column of a metric's scores.")
    if len(systems) * len(inputs) * len(scores) > MOST_CELLS:
        raise source.error(
            f"its {len(systems):,} systems, {len(inputs):,} inputs and {len(scores)} scores "
            f"make more than {MOST_CELLS:,} cells. An input must have the same id for every system."
        )
    places = rows.astype(np.intp) * len(inputs) + columns
    if len(twice := np.flatnonzero(np.bincount(places) > 1)):
        row, column = divmod(int(twice[0]), len(inputs))
        whose = f" of the system {quoted(systems[row])}" if named else ""
        remedy = "Keep one, or their mean." if named else "Add the column 'system'."
        raise source.error(
            f"has several rows for the input {quoted(inputs[column])}{whose}. {remedy}"
        )
    feedback.note_lookalikes(table.name, systems=systems)
    tables = {name: np.full((len(systems), len(inputs)), np.nan) for name in scores}
    for name, values in scores.items():
        tables[name][rows, columns] = values
    return ScoreTable(systems, inputs, tables)
