from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from manyvoices.files.writers import write_csv
from manyvoices.presentation.base import CommandResult
from manyvoices.presentation.layout import Grid, data_frame
from manyvoices.text.strings import counted

if TYPE_CHECKING:
    from pandas import DataFrame

Record = dict[str, Any]
SHOWN_ROWS, SHOWN_CHARACTERS = 10, 60


class ResultTable(CommandResult, Sequence[Record]):
    """A table that a command writes, as a sequence of dicts. Any other command can read it."""

    def __init__(self, rows: Callable[[], Iterator[Sequence[Any]]]) -> None:
        """`rows` gives the header and then each row. It is called only if the table is used."""
        self._make_rows = rows

    @cached_property
    def columns(self) -> list[str]:
        return list(next(self._make_rows()))

    @cached_property
    def _rows(self) -> list[Sequence[Any]]:
        return list(self._make_rows())[1:]

    @property
    def records(self) -> list[Record]:
        """The content of the command's file, as a list of dicts."""
        return list(self)

    def to_pandas(self) -> "DataFrame":
        return data_frame(self._rows, self.columns)

    def write(self, path: str | PathLike[str]) -> None:
        """Writes the file that the command would."""
        write_csv(Path(path), self._make_rows())

    def write_with_receipt(self, path: str | PathLike[str]) -> None:
        self.write(path)
        self.receipt = f"Wrote {self._size} to {path}."

    @property
    def _size(self) -> str:
        return counted(len(self), "row")

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        if isinstance(index, str):
            raise TypeError(f"Rows go by their number. For a column, use .to_pandas()[{index!r}].")
        return dict(zip(self.columns, self._rows[index], strict=True))

    def __repr__(self) -> str:
        return f"{self._first_rows().text()}\n\n{counted(len(self), 'row')}"

    def _repr_html_(self) -> str:
        warnings = (f"Warning: {note}" for note in self.notes)
        return self._first_rows().html([counted(len(self), "row"), *warnings])

    def _first_rows(self) -> Grid:
        rows = self._rows[:SHOWN_ROWS]
        numeric = [
            any(isinstance(row[n], int | float) for row in rows) for n in range(len(self.columns))
        ]
        return Grid(self.columns, [list(map(_shown, row)) for row in rows], numeric)


def _shown(cell: object) -> str:
    text = "" if cell is None else f"{cell:.6f}" if isinstance(cell, float) else str(cell)
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
