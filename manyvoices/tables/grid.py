"""A file's cells as each format gives them, before they are checked and their columns named."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from manyvoices.errors import refuse
from manyvoices.files.limits import SizeLimit
from manyvoices.files.source import Source
from manyvoices.tables.headers import Line
from manyvoices.tables.table import BATCH_CELLS, text_column


@dataclass
class Grid:
    headings: list[str]
    # Text, with no nulls.
    columns: list[pa.ChunkedArray]
    # Where the file has the row with this index, and where it has the headings.
    place: Callable[[int], str]
    header: str = ""
    separator: str = ""
    notes: list[str] = field(default_factory=list)


class ColumnBuilder:
    """Gathers rows into columns, and holds only a batch of them as Python strings."""

    def __init__(self, width: int = 0) -> None:
        self.height = 0
        self._chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        self._batch: list[Sequence[str]] = []

    def add_column(self) -> None:
        """The rows so far have an empty cell in it."""
        self._flush()
        self._chunks.append([pa.repeat("", self.height)])

    def add_row(self, cells: Sequence[str]) -> None:
        self._batch.append(cells)
        self.height += 1
        if len(self._batch) * len(cells) >= BATCH_CELLS:
            self._flush()

    def columns(self) -> list[pa.ChunkedArray]:
        self._flush()
        return [pa.chunked_array(chunks, pa.string()) for chunks in self._chunks]

    def _flush(self) -> None:
        if self._batch:
            for chunks, cells in zip(self._chunks, zip(*self._batch, strict=True), strict=True):
                chunks.append(text_column(cells))
            self._batch.clear()


def grid_of_lines(source: Source, lines: Iterator[Line], limit: SizeLimit) -> Grid:
    """The first line is the header. A shorter line is filled with empty cells."""
    top, headings = next(lines, (1, []))
    width = len(headings)
    limit.check(source, 0, width, f"row {top}")
    most = min(limit.rows, limit.cells // (width or 1))
    builder, numbers, problems = ColumnBuilder(width), array("q"), list[str]()
    for number, cells in lines:
        if not any(cells):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip() and len(problems) < 1000:
                problems.append(
                    f"{source.name}, row {number}: has {len(cells)} cells under {width} column "
                    "names. Put quotation marks around a cell that holds the separator."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if builder.height == most:
            limit.check(source, most + 1, width)
        builder.add_row(cells)
        numbers.append(number)
    refuse(problems)
    return Grid(headings, builder.columns(), lambda n: f"row {numbers[n]}", f"row {top}")
