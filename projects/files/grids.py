"""Cuts delimited text and workbooks into numbered rows of cells."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from projects.files.records import cell_text
from projects.files.source import MAX_BYTES, Source
from projects.text import fold

Line = tuple[int, list[str]]

MAX_CELL = 1_000_000
# The header is sought this far down, below any title and notes.
HEADER_DEPTH = 30


def find_header(lines: Iterable[Line], expected: Collection[str]) -> tuple[tuple[int, int], Line]:
    """The first line with the most expected names or else the most cells, and its merit."""
    best: tuple[tuple[int, int], Line] = ((0, 0), (0, []))
    for line in islice(lines, HEADER_DEPTH):
        names = {fold(cell) for cell in line[1]} - {""}
        known = len(names.intersection(expected))
        if known > best[0][0] or (not best[0][0] and len(names) > best[0][1]):
            best = ((known, len(names)), line)
    return best


def delimited_lines(source: Source, expected: Collection[str]) -> tuple[list[Line], str]:
    """The lines, and the separator that they were cut at."""
    text = source.text()
    csv.field_size_limit(MAX_CELL)
    head = text[:MAX_CELL]
    headers = {mark: find_header(_split(head, mark), expected) for mark in ",\t;|"}
    delimiter = max(headers, key=lambda mark: headers[mark][0])
    _, (_, names) = headers[delimiter]
    # Only a file typed as "a, b, c" throughout has spaces that belong to the separator.
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])

    lines: list[Line] = []
    try:
        lines.extend(_split(text, delimiter, strict=True, spaced=spaced))
    except csv.Error as error:
        cause = (
            f"a cell is longer than {MAX_CELL:,} characters, or a quotation mark is never closed."
            if "field limit" in str(error)
            else "a cell starts with a quotation mark but does not end with one. Put the whole "
            'cell in quotation marks, and double those inside it ("").'
        )
        raise source.error(cause, f"row {len(lines) + 1}") from None
    return lines, delimiter


def workbook_lines(source: Source, expected: Collection[str]) -> list[Line]:
    """The first sheet with the most expected columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(source.content)
    try:
        parts = zipfile.ZipFile(content).infolist() if zipfile.is_zipfile(content) else []
        if sum(part.file_size for part in parts) > 4 * MAX_BYTES:
            raise source.error(f"unpacks to more than {4 * MAX_BYTES >> 20} MB.")
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = [
            [
                (number, [cell_text(cell) for cell in row])
                for number, row in enumerate(book.get_sheet_by_name(name).to_python(False), 1)
            ]
            for name in book.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile):
        raise source.error("cannot be read as a workbook. Save it as xlsx, ods or CSV.") from None
    return max(sheets, key=lambda lines: (find_header(lines, expected)[0][0], bool(lines)))


def _split(text: str, delimiter: str, strict: bool = False, spaced: bool = False) -> Iterator[Line]:
    rows = csv.reader(
        io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=spaced
    )
    return enumerate(rows, 1)
