"""The one reader of tables: CSV, TSV, JSON, JSON Lines, xlsx and ods. Cells stay text."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.json_records import JsonRecord, is_json, verbatim_cell_text, verbatim_records
from manyvoices.files.limits import MAX_CELL, MAX_CELLS, MAX_ROWS, TOO_LONG, check_size
from manyvoices.files.source import Source
from manyvoices.tables.delimited import delimited_lines
from manyvoices.tables.headers import Line
from manyvoices.tables.workbooks import workbook_lines
from manyvoices.text.strings import fold

_NO_ROWS = "has no rows below its header."


@dataclass(slots=True)  # Freezing it would triple the cost of making one.
class Row:
    place: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    separator: str = ""
    # Where the names were found, such as "row 3". Plain JSON has no such place.
    header: str = ""
    # Warnings from making it out of another format.
    notes: tuple[str, ...] = ()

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


Take = Callable[[Table, Row], None]


def is_table_name(name: str) -> bool:
    """Whether a file's name has one of the extensions that items are read from."""
    return bool(re.search(r"\.(csv|tsv|tab|txt|jsonl?|ndjson|xls[xm]?|ods|m2|src)\Z", name, re.I))


def read_table(source: Source, expected: Collection[str], take: Take | None = None) -> Table:
    """Reads a table, with its column names in lower case.

    `expected` holds names that the header may have. They help to tell it from a title above it,
    and to choose the separator and the sheet.
    `take` is handed each row in turn, and the table then holds none.
    """
    if source.is_workbook:
        lines, sheet = workbook_lines(source, expected)
        table = _from_lines(source, lines, "", take)
        return replace(table, header=f"{table.header} of the sheet {quoted(sheet)}")
    if is_json(source):
        return _from_records(source, *_unwrapped(source, expected), take)
    return _from_lines(source, *delimited_lines(source, expected), take)


def _keep(table: Table, row: Row) -> None:
    table.rows.append(row)


def _unwrapped(source: Source, expected: Collection[str]) -> tuple[Iterable[JsonRecord], str]:
    """The records, which may be the one list in an object such as {"items": [...]}."""
    records = verbatim_records(source)
    first = list(islice(records, 2))
    if len(first) == 1 and source.text().lstrip().startswith("{"):
        values = first[0].values
        lists = [
            key
            for key, value in values.items()
            if isinstance(value, list) and value and all(isinstance(x, dict) for x in value)
        ]
        # An object with an expected column of its own is a table of one row.
        if lists and not any(fold(key) in expected for key in values if key not in lists):
            if len(lists) > 1:
                raise source.error(f"has several lists of records: {listed(lists)}. Keep one.")
            check_size(source, len(values[lists[0]]), 1)
            inner = (JsonRecord(f"record {n}", each) for n, each in enumerate(values[lists[0]], 1))
            return inner, f"the list {quoted(lists[0])}"
    return chain(first, records), ""


def _from_records(
    source: Source, records: Iterable[JsonRecord], header: str, take: Take | None
) -> Table:
    table, count = Table(source.name, [], [], header=header), 0
    blank: dict[str, str] = {}
    keys: list[str] = []
    names: list[str] = []
    for record in records:
        if keys != (keys := list(record.values)):
            names = _names(source, keys, record.place)
            blank.update(dict.fromkeys(names, ""))
        check_size(source, count + 1, len(blank), record.place)
        cells = list(map(verbatim_cell_text, record.values.values()))
        if max(map(len, cells), default=0) > MAX_CELL:
            raise source.error(f"{TOO_LONG}.", record.place)
        if "".join(cells).strip():
            count += 1
            (take or _keep)(table, Row(record.place, blank | dict(zip(names, cells, strict=True))))
    if not count:
        raise source.error(_NO_ROWS)
    for row in table.rows:
        if len(row.cells) < len(blank):
            row.cells.update(blank | row.cells)
    return replace(table, columns=list(blank))


def _from_lines(source: Source, lines: Iterator[Line], separator: str, take: Take | None) -> Table:
    top, header = next(lines, (1, []))
    names = _names(source, header, f"row {top}")
    width = len(names)
    unused = {n for n, cell in enumerate(header) if not cell.strip()}
    # Files that were joined end to end repeat their header. In one column it may be a value.
    repeated = header if width - len(unused) > 1 else None
    most = min(MAX_ROWS, MAX_CELLS // (width or 1))
    table, count = Table(source.name, names, [], separator, f"row {top}"), 0
    problems = []
    for number, cells in lines:
        if not "".join(cells).strip() or cells == repeated:
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            problems.append(
                f"{source.name}, row {number}: has {len(cells)} cells under {width} column "
                "names. Put quotation marks around a cell that holds the separator."
            )
        if count == most:
            check_size(source, most + 1, width)
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        if unused:
            unused = {n for n in unused if not cells[n].strip()}
        count += 1
        (take or _keep)(table, Row(f"row {number}", dict(zip(names, cells, strict=False))))
    refuse(problems if count else [str(source.error(_NO_ROWS))])
    columns = [name for n, name in enumerate(names) if n not in unused]
    if unused:
        for row in table.rows:
            row.cells = {name: row.cells[name] for name in columns}
    return replace(table, columns=columns)


def _names(source: Source, header: list[str], place: str) -> list[str]:
    check_size(source, 0, len(header), place)
    if max(map(len, header), default=0) > MAX_CELL:
        raise source.error(f"{TOO_LONG}.", place)
    names = [fold(cell) for cell in header]
    times = Counter(names)
    if twice := [name for name in times if name and times[name] > 1]:
        raise source.error(f"more than one column is called {listed(twice)}.", place)
    for n, name in enumerate(names):
        if not name:
            names[n] = f"column {n + 1}"
            while names[n] in times:
                names[n] += "_"
    return names
