"""Reads a table of scores: a row for each system and input, and a column for each score."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyvoices.errors import InputError, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.stats.arrays import Floats
from manyvoices.tables.reader import Row, Table, read_table
from manyvoices.text.strings import fold

SYSTEM, INPUT = "system", ("input", "item", "document", "id")
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-"])
MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class ScoreTable:
    """Both lists are sorted. A table with no `system` column has the one system ""."""

    systems: list[str]
    inputs: list[str]
    # By column: systems × inputs, with NaN for a missing cell.
    columns: dict[str, Floats]


class _ScoreReader:
    """Collects the rows as numbers, so that a large table fits in memory."""

    def __init__(self, wanted: Sequence[str], others: bool) -> None:
        self.wanted, self.others, self.width = wanted, others, 0
        self.systems, self.inputs = dict[str, int](), dict[str, int]()
        self.rows, self.columns = array("i"), array("i")
        self.values = {name: array("d") for name in wanted}
        self.problems: dict[str, list[str]] = {}

    def find_columns(self, table: Table) -> None:
        self.input, self.width = table.column(*INPUT), len(table.columns)
        self.named = SYSTEM in table.columns
        for name in table.columns if self.others else ():
            if name not in (SYSTEM, *INPUT, *self.values):
                self.values[name] = array("d", [math.nan]) * len(self.rows)

    def take(self, table: Table, row: Row) -> None:
        cells = row.cells
        if len(cells) != self.width:  # In JSON, a later record may bring a column.
            self.find_columns(replace(table, columns=list(cells)))
        system, key = (
            unescape_formula(cells.get(SYSTEM, "")).strip(),
            unescape_formula(cells[self.input]).strip(),
        )
        if not key or (self.named and not system):
            self.add_problem("", table.problem(row, f"has no {SYSTEM if key else self.input}."))
        self.rows.append(self.systems.setdefault(system, len(self.systems)))
        self.columns.append(self.inputs.setdefault(key, len(self.inputs)))
        for name, values in self.values.items():
            cell = cells.get(name, "")
            try:
                values.append(math.nan if cell.strip().lower() in MISSING else table.number(cell))
            except InputError as error:
                values.append(math.nan)
                self.add_problem(name, table.problem(row, f"under {quoted(name)}, {error}"))

    def add_problem(self, column: str, problem: str) -> None:
        if len(own := self.problems.setdefault(column, [])) < 10:
            own.append(problem)


def read_scores(
    source: Source, feedback: ProgressReporter, wanted: Sequence[str] = (), others: bool = True
) -> ScoreTable:
    """Reads the `wanted` columns and, with `others`, every other one that has numbers."""
    wanted = [fold(x) for x in wanted]
    reader = _ScoreReader(wanted, others)
    table = read_table(source, (SYSTEM, *INPUT, *wanted), reader.take)
    for name in wanted:
        table.column(name)
    for name in [x for x in reader.values if x not in wanted and np.isnan(reader.values[x]).all()]:
        del reader.values[name]
        if reader.problems.pop(name, None):
            feedback.note(f"{table.name}: left out the column {quoted(name)}, as it holds text.")
    refuse([x for own in reader.problems.values() for x in own])
    if others and len(reader.values) == len(set(wanted)):
        raise source.error("has no column of a metric's scores.")
    systems, inputs = sorted(reader.systems), sorted(reader.inputs)
    if len(systems) * len(inputs) * len(reader.values) > MOST_CELLS:
        raise source.error(
            f"its {len(systems):,} systems, {len(inputs):,} inputs and {len(reader.values)} scores "
            f"make more than {MOST_CELLS:,} cells. An input must have the same id for every system."
        )
    rows = np.argsort([reader.systems[x] for x in systems])[np.asarray(reader.rows)]
    columns = np.argsort([reader.inputs[x] for x in inputs])[np.asarray(reader.columns)]
    places = rows * len(inputs) + columns
    if len(twice := np.flatnonzero(np.bincount(places) > 1)):
        row, column = divmod(int(twice[0]), len(inputs))
        whose = f" of the system {quoted(systems[row])}" if reader.named else ""
        remedy = "Keep one, or their mean." if reader.named else "Add the column 'system'."
        raise source.error(
            f"has several rows for the input {quoted(inputs[column])}{whose}. {remedy}"
        )
    feedback.note_lookalikes(table.name, systems=systems)
    tables = {name: np.full((len(systems), len(inputs)), np.nan) for name in reader.values}
    for name, values in reader.values.items():
        tables[name][rows, columns] = values
    return ScoreTable(systems, inputs, tables)
