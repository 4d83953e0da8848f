"""Cuts CSV and TSV into columns.

Arrow reads a file whose rows are all as wide as its header. Python's `csv` reads any other, because
it can fill a short row, and can name the row that is at fault.
"""

import csv
import re
from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from manyvoices.files.columnar import arrow_file
from manyvoices.files.limits import ARROW_LIMIT, TOO_LONG
from manyvoices.files.source import Source
from manyvoices.tables.dialect import LINE, Dialect, find_dialect
from manyvoices.tables.grid import Grid, grid_of_lines
from manyvoices.tables.headers import Line
from manyvoices.tables.quoting import is_well_quoted, quotes_are_text, refuse_swallowed_rows

# The separator of a table of one column, and the stand-in for a carriage return within a row.
_UNIT_SEPARATOR, _NUL = "\x1f", "\0"


def delimited_grid(source: Source, expected: Collection[str]) -> Grid:
    dialect = find_dialect(source, expected)
    ARROW_LIMIT.check(source, 0, dialect.width, f"row {dialect.number}")
    text = source.utf8[dialect.start :]
    if has_returns := b"\r" in text:
        text = _with_line_feeds(text, dialect)
    if dialect.numbered:
        text = b'""' + dialect.separator.encode() + text
    _check_height(source, text, dialect)

    grid, notes = None, source.encoding_notes
    if b'"' not in text:
        grid = _by_arrow(text, dialect, quoting=False)
    elif quotes_are_text(text, dialect.separator) and (grid := _by_arrow(text, dialect, False)):
        notes.append(f"{source.name}: its quotation marks enclose no cells, and were kept as text.")
    elif is_well_quoted(text, dialect.separator) and (grid := _by_arrow(text, dialect, True)):
        refuse_swallowed_rows(source, text, dialect, len(grid.columns[0]))
    grid = grid or grid_of_lines(source, _lines(source, text, dialect), ARROW_LIMIT)
    if has_returns:
        grid.headings = [heading.replace(_NUL, "\n") for heading in grid.headings]
        grid.columns = [pc.replace_substring(column, _NUL, "\n") for column in grid.columns]
    grid.separator, grid.notes = dialect.separator, notes
    return grid


def _with_line_feeds(text: bytes, dialect: Dialect) -> bytes:
    """A carriage return ends a row, unless its line is one whole row with the return inside."""
    separator = dialect.separator.encode()

    def mend(line: bytes) -> bytes:
        is_one_row = separator and line.count(separator) == dialect.width - 1
        return line.replace(b"\r", b"\0" if is_one_row and b'"' not in line else b"\n")

    return b"\n".join(mend(line) if b"\r" in line else line for line in text.split(b"\n"))


def _check_height(source: Source, text: bytes, dialect: Dialect) -> None:
    """Counting is far quicker than reading, and needs no memory."""
    if not ARROW_LIMIT.exceeded(rows := text.count(b"\n"), dialect.width):
        return
    if b'"' in text or b"\n\n" in text:
        lines = (cells for _, cells in _lines(source, text, dialect) if any(cells))
        rows = sum(1 for _ in zip(lines, range(ARROW_LIMIT.rows + 2), strict=False))
    ARROW_LIMIT.check(source, rows - text.endswith(b"\n"), dialect.width)


def _by_arrow(text: bytes, dialect: Dialect, quoting: bool) -> Grid | None:
    """Returns None if a row has more or fewer cells than the header."""
    if dialect.spaced:
        return None
    names = [str(n) for n in range(dialect.width)]
    # R quotes the header and every text, so there a bare NA is missing and a quoted one is a word.
    from_r = quoting and text.startswith(b'"') and text.count(b'"') >= 2 * text.count(b"\n")
    try:
        table = pyarrow.csv.read_csv(
            arrow_file(text),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator or _UNIT_SEPARATOR,
                quote_char='"' if quoting else False,
                newlines_in_values=quoting,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["NA"],
                strings_can_be_null=from_r,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.fill_null("") if column.null_count else column for column in table.columns]
    return Grid(
        [column[0].as_py() for column in columns],
        [column[1:] for column in columns],
        lambda n: f"row {dialect.number + 1 + n}",
        f"row {dialect.number}",
    )


def _lines(source: Source, text: bytes, dialect: Dialect) -> Iterator[Line]:
    rows = csv.reader(
        map(re.Match.group, LINE.finditer(text.decode())),
        delimiter=dialect.separator or _UNIT_SEPARATOR,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    number = dialect.number - 1
    try:
        for number, cells in enumerate(rows, dialect.number):
            yield number, cells
    except csv.Error as error:
        cause = (
            f"{TOO_LONG}, or a quotation mark is never closed."
            if "field limit" in str(error)
            else "a cell starts with a quotation mark but does not end with one. Put the whole "
            'cell in quotation marks, and double those inside it ("").'
        )
        raise source.error(cause, f"row {number + 1}") from None
