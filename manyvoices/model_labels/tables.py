"""Reads a table with a model's label for every item, and people's for a sample."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.stats.arrays import Floats
from manyvoices.tables.cells import is_missing, is_missing_among_words
from manyvoices.tables.label_sets import MOST_CODES, NONE, split_labels
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MISSING = ("na", "<na>", "n/a", "#n/a", "nan", "null")
_OUTSIDE = "For an item outside the sample, leave the person's cell empty."


class _Column:
    """A column's different cells, and which of them each row has."""

    def __init__(self, table: Table, name: str, option: str) -> None:
        self.name = table.column(fold(name), option=option)
        self._keys = table.keys(self.name)
        first_rows = np.unique(self._keys.codes, return_index=True)[1].tolist()
        # The row in which each cell first stands.
        self.firsts = {
            cell: row for row, cell in sorted(zip(first_rows, self._keys.values, strict=True))
        }

    def values(self, by_cell: Mapping[str, float]) -> Floats:
        return self._keys.mapped([by_cell.get(cell, 0) for cell in self._keys.values], float)

    def problem(self, table: Table, cell: str, cause: str) -> str:
        shown = quoted(cell) if cell else "empty"
        return table.problem(self.firsts[cell], f"{quoted(self.name)} is {shown}, {cause}")


def read_labels(
    source: Source, human: str, model: str, feedback: ProgressReporter
) -> Iterator[tuple[str | None, Floats, Floats, Floats]]:
    """Yields each code (or None), people's sample, the model's for it, and the model's rest."""
    table = read_table(source, [fold(human), fold(model)], feedback)
    table = _with_gaps_emptied(table, table.column(fold(human), option="--human"))
    people, machine = _Column(table, human, "--human"), _Column(table, model, "--model")
    sampled = people.values({cell: bool(cell) for cell in people.firsts}) > 0
    for code, by_cell in _cell_values(table, people, machine, feedback):
        labels = machine.values(by_cell)
        yield code, people.values(by_cell)[sampled], labels[sampled], labels[~sampled]


def _with_gaps_emptied(table: Table, human: str) -> Table:
    """R and pandas write NA or nan in people's column for an item outside the sample."""
    cells = table.keys(human)
    words = [cell for cell in cells.values if not is_missing(cell) and _share(table, cell) is None]
    is_gap = is_missing_among_words if words else is_missing
    kept = ["" if is_gap(cell) else cell for cell in cells.values]
    if kept == cells.values:
        return table
    return table.with_first_column(human, cells.mapped(kept, object))


def _cell_values(
    table: Table, people: _Column, model: _Column, feedback: ProgressReporter
) -> Iterator[tuple[str | None, Mapping[str, float]]]:
    """Reads cells as shares if a column, or all rows but one, has only those, else as codes."""
    cells = (people.firsts | model.firsts).keys() - {""}
    shares = {x: share for x in cells if (share := _share(table, x)) is not None}
    filled = [x.firsts.keys() - {""} for x in (people, model)]
    if not filled[1]:
        raise InputError(f"{table.name}: the column {quoted(model.name)} is empty.")
    others = dict.fromkeys(cells - shares.keys(), 1)
    stray = shares and np.count_nonzero(people.values(others) + model.values(others)) == 1
    if stray or any(own and own <= shares.keys() for own in filled):
        cause = "which is not 1 or 0, true or false, yes or no, or a share from 0 to 1."
        refuse(
            [
                people.problem(table, x, f"{cause} {_OUTSIDE}")
                for x in people.firsts
                if x and x not in shares
            ]
            + [model.problem(table, x, cause) for x in model.firsts if x not in shares]
        )
        yield None, shares
    else:
        yield from _codes(table, people, model, feedback)


def _codes(
    table: Table, people: _Column, model: _Column, feedback: ProgressReporter
) -> Iterator[tuple[str, Mapping[str, float]]]:
    if "" not in people.firsts:
        cause = f"which would count as a code. {_OUTSIDE}"
        refuse([people.problem(table, x, cause) for x in people.firsts if fold(x) in _MISSING])
    failed = _failures(table, people, model, feedback)
    holders = _cells_by_code(table, {*people.firsts, *model.firsts} - failed)
    theirs, its = (
        {code for code, own in holders.items() if own & x.firsts.keys()} for x in (people, model)
    )
    if theirs and its and not theirs & its:
        raise InputError(
            f"{table.name}: people's codes ({listed(sorted(theirs), 3)}) and the model's "
            f"({listed(sorted(its), 3)}) have none in common."
        )
    if unused := sorted(theirs - its):
        feedback.note(f"{table.name}: the model never gives people's {listed(unused)}.")
    feedback.note_lookalikes(table.name, codes=holders)
    for code, own in holders.items():
        yield code, dict.fromkeys(own, 1.0) | dict.fromkeys(failed, np.nan)


def _failures(
    table: Table, people: _Column, model: _Column, feedback: ProgressReporter
) -> set[str]:
    """The model's cells that stand for no label: `NA`, or an empty one if it also has `(none)`."""
    failed = {x for x in model.firsts if fold(x) in _MISSING and x not in people.firsts}
    if "" in model.firsts and NONE in model.firsts:
        failed.add("")
    elif "" in model.firsts:
        cause = "which is taken for no code, there and below. Write NA where the model failed."
        feedback.note(model.problem(table, "", cause))
    for cell in sorted(failed):
        feedback.note(model.problem(table, cell, "which is taken for a failure of the model."))
    return failed


def _share(table: Table, cell: str) -> float | None:
    with suppress(InputError):
        return number if 0 <= (number := table.number(cell)) <= 1 else None
    return _TRUTHS.get(fold(cell))


def _cells_by_code(table: Table, cells: set[str]) -> dict[str, set[str]]:
    """Returns the cells that hold each code. If all codes are numbers, 1 equals 1.0."""
    parts = {cell: set(split_labels(cell)) - {NONE} for cell in cells}
    names = {x: x for own in parts.values() for x in own}
    if not 0 < len(names) <= MOST_CODES:
        raise InputError(f"{table.name}: has {len(names):,} codes, and needs 1 to {MOST_CODES:,}.")
    with suppress(InputError):
        names = {x: str(table.number(x)).removesuffix(".0") for x in names}
    holders: dict[str, set[str]] = {name: set() for name in sorted(names.values())}
    for cell, own in parts.items():
        for part in own:
            holders[names[part]].add(cell)
    return holders
