"""Finds the table in a workbook."""

from collections.abc import Collection, Iterator

from manyvoices.errors import listed, quoted
from manyvoices.files.limits import PYTHON_LIMIT, UNSTORABLE
from manyvoices.files.source import Source
from manyvoices.tables.grid import Grid, grid_of_lines
from manyvoices.tables.headers import Line, find_header, shapes
from manyvoices.tables.workbook_process import read_sheets
from manyvoices.tables.workbook_size import survey
from manyvoices.text.strings import storable


def workbook_grid(source: Source, expected: Collection[str]) -> Grid:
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
    best, name, rows, number = max(found, key=lambda each: each[0])
    grid = grid_of_lines(source, _checked(source, rows, number), PYTHON_LIMIT)
    grid.header += f" of the sheet {quoted(name)}"
    if others := [other for merit, other, *_ in found if merit == best and other != name]:
        grid.notes.append(
            f"{source.name}: read the sheet {quoted(name)}, and not {listed(others)}."
        )
    return grid


def _fill(rows: list[list[str]], row: int, column: int, text: str) -> None:
    rows.extend([] for _ in range(row - len(rows)))
    cells = rows[row - 1]
    cells.extend([""] * (column - len(cells)))
    # A formula that has been calculated keeps its value.
    cells[column - 1] = (cells[column - 1] if text.startswith("=") else "") or text


def _checked(source: Source, rows: list[list[str]], top: int) -> Iterator[Line]:
    width = max(map(len, rows))
    for number, cells in enumerate(rows[top - 1 :], top):
        if not storable("".join(cells)):
            raise source.error(UNSTORABLE, f"row {number}")
        cells.extend([""] * (width - len(cells)))
        yield number, cells
