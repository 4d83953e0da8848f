"""Writes a table's rows as JSON Lines and as CSV, a batch at a time.

Most columns repeat a few values, so each distinct value of a batch is encoded once. That is several
times as fast as the libraries' writers. A test reads the result back with their readers.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from annotation.export_format.schema import TABLES, ColumnType
from manyvoices.files.json_records import cell_text
from manyvoices.files.writers import escape_formula

Rows = Sequence[Sequence[Any]]
_NEEDS_QUOTES = re.compile('[,"\r\n]').search
_PLAIN = re.compile(r"[0-9A-Za-z][ !#-+\--\[\]-~]*").fullmatch
# Some readers of JSON Lines would take these characters for the end of a line.
_SEPARATORS = {ord(x): f"\\u{ord(x):04x}" for x in "\x85\u2028\u2029"}


def _json(value: Any) -> str:
    text = to_json(value).decode()
    return text if text.isascii() else text.translate(_SEPARATORS)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES(text) else text


def _text(value: str | None) -> tuple[str, str]:
    if value and _PLAIN(value):
        return f'"{value}"', value
    return _json(value), _quoted(str(escape_formula(cell_text(value))))


def _other(value: Any) -> tuple[str, str]:
    return (text := _json(value)), "" if value is None else _quoted(text)


def _column(type_: ColumnType, cells: Sequence[Any]) -> tuple[str | Iterable[Any], ...]:
    """Encodes a column for JSON and for CSV: as one text if all cells are equal, or else each."""
    keys = list(map(id, cells)) if type_ == "json" else cells
    distinct = dict(zip(keys, cells, strict=True)) if type_ == "json" else set(cells)
    if len(distinct) > 1 and None not in distinct:
        if type_ in ("integer", "number"):
            return cells, cells
        if type_ == "time":
            return map('"{}"'.format, cells), cells
    encode: Callable[[Any], tuple[str, str]] = _text if type_ in ("text", "time") else _other
    if len(distinct) == 1:
        return encode(cells[0])
    both = zip(
        *map(encode, distinct.values() if isinstance(distinct, dict) else distinct), strict=True
    )
    return tuple(map(dict(zip(distinct, texts, strict=True)).__getitem__, keys) for texts in both)


def _lines(
    columns: Sequence[str | Iterable[Any]], before: Sequence[str], end: str, n: int
) -> bytes:
    parts = (column.replace("%", "%%") if isinstance(column, str) else "%s" for column in columns)
    template = "".join(a + b for a, b in zip(before, parts, strict=True)) + end
    varying = [column for column in columns if not isinstance(column, str)]
    return "".join(
        map(template.__mod__, zip(*varying, strict=True) if varying else [()] * n)
    ).encode()


class TableSink:
    """Counts rows and passes them on. They may be written later, so do not change them."""

    def __init__(self, write: Callable[[Rows], None]) -> None:
        self._write, self.count = write, 0

    def write(self, rows: Rows) -> None:
        if rows:
            self.count += len(rows)
            self._write(rows)


class _Files:
    def __init__(self, folder: Path, table: str, files: ExitStack) -> None:
        names = TABLES[table].names
        self._types = [column.type for column in TABLES[table].columns]
        self._keys = [f'{"," if n else "{"}"{name}":' for n, name in enumerate(names)]
        self._commas = ["", *[","] * (len(names) - 1)]
        self._jsonl = files.enter_context((folder / f"{table}.jsonl").open("wb"))
        self._csv = files.enter_context((folder / f"{table}.csv").open("wb"))
        self._csv.write(",".join(names).encode() + b"\r\n")

    def write(self, rows: Rows) -> None:
        as_json, as_csv = zip(*map(_column, self._types, zip(*rows, strict=True)), strict=True)
        self._jsonl.write(_lines(as_json, self._keys, "}\n", len(rows)))
        self._csv.write(_lines(as_csv, self._commas, "\r\n", len(rows)))


@contextmanager
def open_sinks(folder: Path) -> Iterator[dict[str, TableSink]]:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        yield {table: TableSink(_Files(folder, table, files).write) for table in TABLES}
