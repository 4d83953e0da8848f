"""Writes files atomically, and CSV in which a spreadsheet runs no formulas."""

import csv
import json
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from manyvoices.errors import InputError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def atomic_write(path: Path) -> Iterator[TextIO]:
    """Opens a UTF-8 file that takes the place of `path` only once it is complete."""
    try:
        # A device such as /dev/stdout must not be replaced.
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
        try:
            with partial.open("w", encoding="utf-8", newline="") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        # Windows refuses to replace a file that is open, as it is while a spreadsheet shows it.
        maybe_open = isinstance(error, PermissionError) and path.is_file()
        advice = " If it is open in another program, close it there." if maybe_open else ""
        raise InputError(f"{path}: cannot be written: {error.strerror}.{advice}") from None


def json_line(value: object) -> str:
    """One line of JSON Lines. Only characters that some readers take for line ends are escaped."""
    line = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def csv_row_writer(file: TextIO, columns: Sequence[str]) -> Callable[[Iterable[object]], None]:
    """Writes the header, and returns the function that writes a row."""
    writer = csv.writer(file)

    def write(row: Iterable[object]) -> None:
        writer.writerow(map(escape_formula, row))

    write(columns)
    return write


def write_rows(file: TextIO, rows: Iterator[Sequence[Any]]) -> None:
    """The first row is the header."""
    while batch := list(islice(rows, 10_000)):
        # Searching a whole batch at once is far quicker than looking at each cell.
        texts = "\n".join([cell for row in batch for cell in row if isinstance(cell, str)])
        may_hold_formula = any(sign in texts for sign in "=+-@\t\r")
        csv.writer(file).writerows(
            (map(escape_formula, row) for row in batch) if may_hold_formula else batch
        )


def write_csv(path: Path, rows: Iterator[Sequence[Any]]) -> None:
    with atomic_write(path) as file:
        write_rows(file, rows)


def escape_formula(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def unescape_formula(cell: str) -> str:
    """Undoes `escape_formula`."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell
