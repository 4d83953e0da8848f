"""The one reader of tables: CSV, TSV, JSON, JSON Lines, xlsx and ods. Cells stay text."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from projects.errors import InputError, listed, quoted, refuse
from projects.files.grids import Line, delimited_lines, find_header, workbook_lines
from projects.files.records import cell_text, is_json, read_records
from projects.files.source import Source
from projects.text import fold


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    separator: str = ""

    def column(self, *names: str) -> str:
        """The first of these names that the table has."""
        for name in names:
            if name in self.columns:
                return name
        wanted = " or ".join(map(repr, names))
        raise InputError(f"{self.name}: has no column {wanted}. Found {listed(self.columns, 20)}.")

    def number(self, cell: str) -> float:
        """A number with a decimal point or a decimal comma."""
        text = cell.strip()
        # Spreadsheets separate by semicolons where a point groups the thousands.
        grouping = "[.,]" if self.separator == ";" else ","
        if found := re.fullmatch(rf"([+-]?[1-9]\d{{0,2}}){grouping}(\d{{3}})", text):
            whole, decimal = f"{found[1]}{found[2]}", f"{text}0"
            raise InputError(f"{quoted(text)} is ambiguous. Write {whole} or {decimal}.")
        if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text):
            number = float(text.replace(",", "."))
            if math.isfinite(number):
                return number
        raise InputError(f"{quoted(text)} is not a number.")

    def problem(self, row: Row, cause: object) -> str:
        return f"{self.name}, {row.place}: {cause}"


def read_table(source: Source, expected: Collection[str]) -> Table:
    """Reads a table, with its column names in lower case.

    `expected` holds names that the header may have. They tell it from a title above it, and
    decide the separator and the sheet.
    """
    if source.is_workbook:
        table = _from_lines(source, workbook_lines(source, expected), expected)
    elif is_json(source):
        table = _from_records(source)
    else:
        lines, separator = delimited_lines(source, expected)
        table = replace(_from_lines(source, lines, expected), separator=separator)
    if not table.rows:
        raise source.error("has no rows below its header.")
    return table


def _from_records(source: Source) -> Table:
    rows = []
    for record in read_records(source):
        _check_names(source, [fold(name) for name in record.values], record.place)
        rows.append(Row(record.place, {fold(k): cell_text(v) for k, v in record.values.items()}))
    blank = {name: "" for row in rows for name in row.cells}
    return Table(source.name, list(blank), [Row(row.place, blank | row.cells) for row in rows])


def _from_lines(source: Source, lines: list[Line], expected: Collection[str]) -> Table:
    _, (top, header) = find_header(lines, expected)
    names = [fold(cell) for cell in header]
    _check_names(source, names, f"row {top}")
    rows, problems = [], []
    for number, cells in lines[top:]:
        # Files that were joined end to end repeat their header.
        if not any(cell.strip() for cell in cells) or cells == header:
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            problems.append(
                f"{source.name}, row {number}: has {len(cells)} cells under {len(names)} column "
                "names. Put quotation marks around a cell that holds the separator."
            )
        padded = cells + [""] * (len(names) - len(cells))
        rows.append(Row(f"row {number}", {k: v for k, v in zip(names, padded, strict=False) if k}))
    refuse(problems)
    return Table(source.name, [name for name in names if name], rows)


def _check_names(source: Source, names: list[str], place: str) -> None:
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise source.error(f"more than one column is called {listed(twice)}.", place)
