"""Writes a table's rows as JSON Lines and as CSV, a batch at a time. Imports no Django."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from annotation.releases.schema import TABLES
from projects.files.records import cell_text
from projects.files.writing import neutralised

Rows = Sequence[Sequence[Any]]
_BOOLEANS = {True: "true", False: "false", None: ""}


def _texts(column: Sequence[Any]) -> Iterator[Any]:
    safe = {text: neutralised(cell_text(text)) for text in set(column)}
    return map(safe.__getitem__, column)


_CELLS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "text": _texts,
    "boolean": lambda column: map(_BOOLEANS.__getitem__, column),
    "json": lambda column: ["" if x is None else to_json(x).decode() for x in column],
}


class Sink:
    def __init__(self, folder: Path, table: str, files: ExitStack) -> None:
        self._table, self.count = TABLES[table], 0
        self._lines = files.enter_context((folder / f"{table}.jsonl").open("wb"))
        twin = (folder / f"{table}.csv").open("w", encoding="utf-8", newline="")
        self._csv = csv.writer(files.enter_context(twin))
        self._csv.writerow(self._table.names)

    def write(self, rows: Rows) -> None:
        """Column by column, which is several times faster than cell by cell."""
        if not rows:
            return
        names, self.count = self._table.names, self.count + len(rows)
        lines = b"\n".join([to_json(dict(zip(names, row, strict=True))) for row in rows])
        for separator in "\x85\u2028\u2029":  # Some readers would break the line there.
            lines = lines.replace(separator.encode(), b"\\u%04x" % ord(separator))
        self._lines.write(lines + b"\n")
        columns = zip(self._table.columns, zip(*rows, strict=True), strict=True)
        self._csv.writerows(
            zip(*(_CELLS.get(x.type, iter)(cells) for x, cells in columns), strict=True)
        )


@contextmanager
def open_sinks(folder: Path) -> Iterator[dict[str, Sink]]:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        yield {table: Sink(folder, table, files) for table in TABLES}
