"""Makes a table of a file's cells: names its columns, and leaves out what is no data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.limits import MAX_CELL, TOO_LONG
from manyvoices.files.source import Source
from manyvoices.tables.cells import INVISIBLE, trimmed
from manyvoices.tables.grid import Grid
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# What the index of a data frame is called once pandas or R has read its file and written it again.
_INDEX_HEADING = re.compile(r"|unnamed: 0(\.\d+)?|\.\.\.1")
_ID_NAME = re.compile(r"(.*[ _.-])?(id|key)|item|annotator|worker|rater|participant|input")
# A whole number of twelve digits or more, as a spreadsheet or a float shortens it.
_ROUNDED = r"^\s*\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)\s*$"


def tidy(source: Source, grid: Grid, expected: Collection[str], repeated_names: bool) -> Table:
    if max(map(len, grid.headings), default=0) > MAX_CELL:
        raise source.error(f"{TOO_LONG}.", grid.header)
    names, notes = _names(source, grid, expected, repeated_names)
    table = Table(
        source.name,
        pa.table(grid.columns, names=names),
        grid.place,
        grid.separator,
        grid.header,
        (*grid.notes, *notes),
        dict(zip(names, map(trimmed, grid.headings), strict=True)),
    )
    _refuse_long_cells(table)
    table = _without_empty_rows(table, grid.headings)
    if not len(table):
        raise source.error("has no rows below its header.")
    used = [x for x in names if table.headings[x] or not pc.all(_is_blank(table.data[x])).as_py()]
    table = _without_index(table.select(used), expected)
    # Searching the bytes of a file is far quicker than searching its cells.
    may_be_rounded = source.is_binary or b"+" in source.content
    return _check_rounded_ids(table, expected) if may_be_rounded else table


def _names(
    source: Source, grid: Grid, expected: Collection[str], repeated_names: bool
) -> tuple[list[str], list[str]]:
    """Each column's name, and any note on them. A second `score` is called `score (2)`."""
    given = [fold(trimmed(heading)) for heading in grid.headings]
    twice = [name for name, times in Counter(given).items() if name and times > 1]
    if not repeated_names and (needed := [name for name in twice if name in expected]):
        raise source.error(f"more than one column is called {listed(needed)}.", grid.header)
    names, taken, seen = [], set(given), Counter[str]()
    for number, name in enumerate(given, 1):
        seen[name] += 1
        if not name or seen[name] > 1:
            name = f"{name} ({seen[name]})" if name else f"column {number}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    note = f"{source.name}: several columns are called {listed(twice)}, so they were numbered."
    return names, [note] if twice and not repeated_names else []


def _refuse_long_cells(table: Table) -> None:
    for column in table.data.columns:
        if column.nbytes > MAX_CELL and pc.max(pc.binary_length(column)).as_py() > MAX_CELL:
            lengths = pc.utf8_length(column).to_numpy()
            if lengths.max() > MAX_CELL:
                raise InputError(table.problem(int(np.argmax(lengths > MAX_CELL)), f"{TOO_LONG}."))


def _without_empty_rows(table: Table, headings: Sequence[str]) -> Table:
    unwanted = _rows_where(table, lambda _, column: _is_blank(column))
    # Files that were joined end to end repeat their header. In one column it may be a value.
    if sum(map(bool, table.headings.values())) > 1 and table.header:
        repeats = _rows_where(table, lambda n, column: pc.equal(column, headings[n]))
        unwanted = np.concatenate([unwanted, repeats])
    return table.take(np.delete(np.arange(len(table)), unwanted)) if len(unwanted) else table


def _rows_where(
    table: Table, holds: Callable[[int, pa.ChunkedArray], pa.ChunkedArray]
) -> NDArray[np.intp]:
    """The rows in which it holds of every cell. Most tables are settled by their first column."""
    rows = None
    for number, column in enumerate(table.data.columns):
        matches = holds(number, column if rows is None else column.take(rows))
        found = pc.indices_nonzero(matches.combine_chunks()).to_numpy().astype(np.intp)
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.zeros(0, np.intp) if rows is None else rows


def _is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.binary_length(pc.utf8_ltrim(column, INVISIBLE)), 0)


def _without_index(table: Table, expected: Collection[str]) -> Table:
    """Sets aside the unnamed columns of row numbers that pandas and R write first."""
    while len(table.columns) > 1:
        name, *others = table.columns
        column = table.data[name]
        is_unnamed = _INDEX_HEADING.fullmatch(fold(table.headings[name])) and name not in expected
        if not (is_unnamed and pc.all(pc.ascii_is_decimal(column)).as_py()):
            break
        table = replace(table.select(others), index=column)
    return table


def _check_rounded_ids(table: Table, expected: Collection[str]) -> Table:
    """Rounded ids would make different items or people one, so the reader's own are refused."""
    for name in filter(_ID_NAME.fullmatch, table.columns):
        row = pc.index(pc.match_substring_regex(table.data[name], _ROUNDED), True).as_py()
        if row >= 0:
            problem = table.problem(
                row,
                f"{quoted(table.data[name][row].as_py())} under {quoted(name)} has lost digits. "
                "Excel rounds long ids, and so does a column of floats. Export them again as text.",
            )
            if name in expected:
                raise InputError(problem)
            table = replace(table, notes=(*table.notes, problem))
    return table
