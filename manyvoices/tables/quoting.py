"""Tells quotation marks that enclose a cell from those that are part of its text.

Spreadsheets, pandas and R quote a cell as RFC 4180 says. Many tab-separated files are written with
no quoting at all. Read as if they had it, two stray marks swallow all the rows between them.
"""

import csv
import re

import pyarrow as pa
import pyarrow.compute as pc

from manyvoices.files.source import Source
from manyvoices.tables.dialect import Dialect

_QUOTED_CELL = re.compile(rb'(?<![^\t\n])"((?:[^"]++|"")*+)"')


def is_well_quoted(text: bytes, separator: str, strictly: bool = False) -> bool:
    """Whether each cell that opens a quotation closes it. `strictly`, no other has such a mark."""
    ends = re.escape(separator).replace("\\\t", "\t").replace("\\ ", " ") + "\n"
    unquoted = f'[^"{ends}]*' if strictly else f'(?:[^"{ends}][^{ends}]*)?'
    cell = f'(?:"(?:[^"]|"")*"|{unquoted})'
    # Arrow's regular expressions take linear time and no memory, whatever the size of the file.
    whole_file = pa.scalar(text, pa.large_binary())
    return bool(pc.match_substring_regex(whole_file, rf"\A(?:{cell}[{ends}])*{cell}\z").as_py())


def quotes_are_text(text: bytes, separator: str) -> bool:
    """Whether to read each line as a row, provided that each has as many cells as the header."""
    if text.startswith(b'"') or separator not in ("\t", ""):
        return False
    if not separator:
        return not is_well_quoted(text, separator)
    if not is_well_quoted(text, separator, strictly=True):
        return bool(re.search(rb'[\t\n]"', text))
    cells = _QUOTED_CELL.findall(text)
    if any(b"\n" in cell for cell in cells):
        return True
    # A program quotes either a whole column, or the cells that need it.
    needed = any(re.search(rb'[\t,;"]', cell) for cell in cells)
    return not needed and len(cells) < text.rstrip().count(b"\n")


def refuse_swallowed_rows(source: Source, text: bytes, dialect: Dialect, rows: int) -> None:
    """Asks, if every line within a quoted cell would also be a whole row of the table."""
    swallowed = text.count(b"\n") - text.endswith(b"\n") - rows
    if swallowed * (dialect.width - 1) < 2:
        return
    first = 0
    for number, line in enumerate(text.decode().split("\n"), dialect.number):
        if line.count('"') % 2:
            first = first or number
            # In a sentence, a space follows each comma.
            cells = [] if f"{dialect.separator} " in line else line.split(dialect.separator)
        else:
            cells = next(csv.reader([line], delimiter=dialect.separator), [])
        if line and (len(cells) != dialect.width or not cells[0]):
            return
    raise source.error(
        "a quotation mark opens a cell that runs over several lines, but each of those lines also "
        'looks like a row. If they are rows, double the mark and quote its cell ("""like this"). '
        "If they are one cell, save the table as xlsx or JSON.",
        f"line {first}",
    )
