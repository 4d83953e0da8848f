"""Finds the table in a workbook."""

from collections.abc import Collection, Iterator

from manyvoices.files.limits import MAX_CELL, TOO_LONG, UNSTORABLE
from manyvoices.files.source import Source
from manyvoices.tables.headers import Line, find_header, shapes
from manyvoices.tables.workbook_process import read_sheets
from manyvoices.tables.workbook_size import survey
from manyvoices.text.strings import storable


def workbook_lines(source: Source, expected: Collection[str]) -> tuple[Iterator[Line], str]:
    """The header and the lines below it, and the name of their sheet."""
    missed = survey(source)
    found = []
    for name, (visible, rows) in read_sheets(source).items():
        for (row, column), text in missed[name].items():
            _fill(rows, row, column, text)
        if lines := shapes(enumerate(rows, 1), expected):
            top = find_header(lines)
            header = lines[top]
            # A cover sheet has a few lines of notes in one column.
            cover = len(header.filled) == 1 and not header.names and len(lines) < 20
            merit = (header.expected, len(lines) > top + 1, visible, not cover)
            found.append((merit, name, rows, header.number))
    if not found:
        raise source.error("is empty.")
    _, name, rows, number = max(found, key=lambda each: each[0])
    return _checked(source, rows, number), name


def _fill(rows: list[list[str]], row: int, column: int, text: str) -> None:
    rows.extend([] for _ in range(row - len(rows)))
    cells = rows[row - 1]
    cells.extend([""] * (column - len(cells)))
    cells[column - 1] = cells[column - 1] or text


def _checked(source: Source, rows: list[list[str]], top: int) -> Iterator[Line]:
    width = max(map(len, rows))
    for number, cells in enumerate(rows[top - 1 :], top):
        if max(map(len, cells), default=0) > MAX_CELL:
            raise source.error(f"{TOO_LONG}.", f"row {number}")
        if not storable("".join(cells)):
            raise source.error(UNSTORABLE, f"row {number}")
        cells.extend([""] * (width - len(cells)))
        yield number, cells
