"""Cuts delimited text into numbered rows of cells, from its header on."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from manyvoices.files.limits import MAX_CELL, MAX_ROWS, TOO_LONG, check_size, exceeded_limit
from manyvoices.files.source import Source
from manyvoices.tables.headers import SAMPLE, Line, find_header, shapes

_LINE = re.compile(r".*\n|.+")
_DECLARED = re.compile(r'"?sep=([,\t;|])"?[,\t;|]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    separator: str
    # The header's row, and where it starts in the text.
    number: int = 1
    start: int = 0
    width: int = 1
    spaced: bool = False
    merit: tuple[float, ...] = ()


def delimited_lines(source: Source, expected: Collection[str]) -> tuple[Iterator[Line], str]:
    """Returns the lines from the header on, and their separator, which is "" for one column."""
    text = source.text()
    csv.field_size_limit(MAX_CELL)
    declared = _DECLARED.match(text)
    marks = [declared[1]] if declared else [*",\t;|", ""]
    layouts = [_layout(text, declared.end() if declared else 0, mark, expected) for mark in marks]
    layout = max(layouts, key=lambda each: each.merit)
    if exceeded_limit(text.count("\n"), layout.width):
        # Counting is far quicker than keeping, and needs no memory.
        check_size(source, 0, layout.width, f"row {layout.number}")
        rows = (1 for _, cells in _lines(source, layout) if any(cells))
        check_size(source, sum(islice(rows, 1, MAX_ROWS + 2)), layout.width)
    return _lines(source, layout), layout.separator


def _layout(text: str, start: int, separator: str, expected: Collection[str]) -> _Layout:
    """Where the header would be with this separator, and how well the lines below agree."""
    cells, spans, faulty = {}, {}, set()
    for number, (row, span, sound) in enumerate(_head(text, start, separator), 2 if start else 1):
        cells[number], spans[number] = row, span
        if not sound:
            faulty.add(number)
    lines = shapes(cells.items(), expected)
    if not lines:
        return _Layout(separator, start=len(text))
    top = find_header(lines)
    header, table = lines[top], lines[top:]

    cut = [line for line in table if line.width > 1 and line.number not in faulty]
    even = sum(line.width == header.width for line in cut) / len(table)
    if not separator:
        rank = 3 if header.names or top else 1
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
    return _Layout(separator, header.number, spans[header.number][0], header.width, spaced, merit)


def _head(
    text: str, start: int, separator: str
) -> Iterator[tuple[list[str], tuple[int, int], bool]]:
    """The first rows, their spans, and whether their quotation marks pair up.

    A row in which they do not ends with its line, so that a title cannot swallow the header.
    """
    end = start

    def feed() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            yield line[0][: 10 * MAX_CELL]

    # An empty row counts as a hundredth of a line towards the sample.
    used = 0.0
    while start < min(len(text), 4 * MAX_CELL) and used < SAMPLE:
        try:
            row, sound = next(csv.reader(feed(), delimiter=separator or "\0", strict=True)), True
        except csv.Error:
            row, sound = next(feed()).rstrip("\n").split(separator or "\0"), False
        yield row, (start, end), sound
        used += text.count("\n", start, end) if "".join(row).strip() else 0.01
        start = end


def _lines(source: Source, layout: _Layout) -> Iterator[Line]:
    rows = csv.reader(
        map(re.Match.group, _LINE.finditer(source.text(), layout.start)),
        # No text holds a NUL, so that delimiter gives one column.
        delimiter=layout.separator or "\0",
        skipinitialspace=layout.spaced,
        strict=True,
    )
    number = layout.number - 1
    try:
        for number, cells in enumerate(rows, layout.number):
            yield number, cells
    except csv.Error as error:
        cause = (
            f"{TOO_LONG}, or a quotation mark is never closed."
            if "field limit" in str(error)
            else "a cell starts with a quotation mark but does not end with one. Put the whole "
            'cell in quotation marks, and double those inside it ("").'
        )
        raise source.error(cause, f"row {number + 1}") from None
