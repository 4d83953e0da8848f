"""Finds the separator and the header of delimited text, from its first lines."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from manyvoices.files.limits import MAX_CELL
from manyvoices.files.source import Source
from manyvoices.tables.headers import DEPTH, SAMPLE, find_header, shapes
from manyvoices.text.strings import fold

LINE = re.compile(r".*\n|.+")
_DECLARED = re.compile(r'"?sep=([,\t;|])"?[,\t;|]*\n', re.IGNORECASE)
_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class Dialect:
    # Empty for a table of one column.
    separator: str
    # The header's row, and the byte at which it starts.
    number: int = 1
    start: int = 0
    width: int = 1
    # Whether a space follows each separator.
    spaced: bool = False
    # Whether each row starts with a number that has no heading, as R's `write.table` puts it.
    numbered: bool = False
    # How many of the names in the header were expected.
    expected: int = 0
    merit: tuple[float, ...] = ()


def find_dialect(source: Source, expected: Collection[str]) -> Dialect:
    head = source.utf8[: 4 * MAX_CELL].decode(errors="ignore").replace("\r", "\n")
    if not head.strip():
        raise source.error("is empty.")
    csv.field_size_limit(MAX_CELL)
    declared = _DECLARED.match(head)
    separators = [declared[1]] if declared else [x for x in (*_SEPARATORS, "") if x in head]
    start = declared.end() if declared else 0
    dialect = max((_dialect(head, start, x, expected) for x in separators), key=lambda x: x.merit)
    if dialect.expected < 2:
        _refuse_mixed_separators(source, head, dialect, expected)
    return dialect


def _refuse_mixed_separators(
    source: Source, head: str, dialect: Dialect, expected: Collection[str]
) -> None:
    """Such a header would be taken for a title, and the first row below it for the header."""
    lines = head[:MAX_CELL].split("\n", DEPTH)[: dialect.number + 1]
    for number, line in enumerate(lines[: dialect.number], 1):
        below = "".join(lines[number : number + 1])
        for separator, name in _SEPARATORS.items():
            names = [fold(cell) for cell in line.split(separator)]
            known = sum(cell in expected for cell in names)
            others = [x for x in ",\t;|" if x in below and x not in line]
            if known > 1 and 2 * known > len(names) and others:
                raise source.error(
                    f"the header is separated by {name}, but the rows below it by "
                    f"{_SEPARATORS[others[0]]}. Use one separator throughout.",
                    f"row {number}",
                )


def _dialect(text: str, start: int, separator: str, expected: Collection[str]) -> Dialect:
    """Where the header would be with this separator, and how well the lines below agree."""
    cells, spans, faulty = {}, {}, set()
    for number, (row, span, sound) in enumerate(_head(text, start, separator), 2 if start else 1):
        cells[number], spans[number] = row, span
        # Among tabs, quotation marks are often plain text.
        if not sound and separator != "\t":
            faulty.add(number)
    lines = shapes(cells.items(), expected)
    if not lines:
        return Dialect(separator, start=len(text.encode()))
    top = find_header(lines)
    header, table = lines[top], lines[top:]

    cut = [line for line in table if line.width > 1 and line.number not in faulty]
    header_start = spans[header.number][0]
    numbered = text.startswith('"', header_start) and all(
        line.width == header.width + 1 and line.filled.get(0, "").isdecimal() for line in table[1:]
    )
    numbered = numbered and any(header.width in line.filled for line in table[1:])
    even = 1 if numbered else sum(line.width == header.width for line in cut) / len(table)
    if not separator:
        rank = 3 if header.names or top else 1
    elif separator == " ":
        # Any sentence has spaces, so they separate only what is plainly a table.
        rank = 4 if even == 1 and header.expected > 1 and "\t" not in text[:MAX_CELL] else -1
    elif header.width == 1:
        rank = 0
    elif header.names:
        rank = 4
    elif header.prose:
        rank = 2 if even > 0.8 else 0
    else:
        rank = 4 if 2 * len(cut) >= len(table) and header.number not in faulty else 0
    # With a wrong separator, a cell that has line breaks looks like several rows. So lines of text
    # are counted, and not rows.
    reach = min(SAMPLE - top, sum(text.count("\n", *spans[line.number]) or 1 for line in cut))
    merit = (rank, header.expected > 1, reach, header.names, even, -top, header.width)
    # Only a file typed as "a, b, c" throughout has spaces that belong to the separator.
    spaced = header.prose and len(header.filled) > 1
    offset, width = len(text[:header_start].encode()), header.width + numbered
    return Dialect(
        separator, header.number, offset, width, spaced, numbered, header.expected, merit
    )


def _head(
    text: str, start: int, separator: str
) -> Iterator[tuple[list[str], tuple[int, int], bool]]:
    """The first rows, their spans, and whether their quotation marks pair up.

    A row in which they do not ends with its line, so that a title cannot swallow the header.
    """
    end = start

    def feed() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(text, start):
            end = line.end()
            yield line[0]

    # An empty row counts as a hundredth of a line towards the sample.
    used = 0.0
    while start < len(text) and used < SAMPLE:
        try:
            row, sound = next(csv.reader(feed(), delimiter=separator or "\0", strict=True)), True
        except csv.Error:
            row, sound = next(feed()).rstrip("\n").split(separator or "\0"), False
        yield row, (start, end), sound
        used += text.count("\n", start, end) if "".join(row).strip() else 0.01
        start = end
