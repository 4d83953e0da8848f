"""Hands a large export's rows to a second process, which encodes and writes them meanwhile."""

import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen

from analysis.exports.sinks import Rows, TableSink, open_sinks
from annotation.export_format.schema import TABLES

# Rows are sent in batches of this size. Otherwise each table's rows would wait until the child had
# written those of the table before.
_BATCH_ROWS = 6000


@contextmanager
def subprocess_sinks(folder: Path) -> Iterator[dict[str, TableSink]]:
    """Writes the same files as `open_sinks`. A job's process may not use `multiprocessing`."""
    folder.mkdir(parents=True, exist_ok=True)
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = Popen([sys.executable, "-P", "-m", __name__, folder], stdin=PIPE, stderr=PIPE, env=env)
    waiting: list[tuple[str, Rows]] = []

    def relay(table: str, rows: Rows) -> None:
        waiting.append((table, rows))
        if child.stdin and sum(len(own) for _, own in waiting) >= _BATCH_ROWS:
            child.stdin.write(pickle.dumps(waiting))
            waiting.clear()

    try:
        with suppress(BrokenPipeError):  # The child's own error is raised below.
            yield {table: TableSink(partial(relay, table)) for table in TABLES}
    finally:
        errors = child.communicate(pickle.dumps(waiting))[1].decode(errors="replace").strip()
    if child.returncode:
        cause = errors.rpartition("\n")[2] or f"status {child.returncode}"
        message = f"the tables could not be written ({cause})"
        number = re.search(r"\[Errno (\d+)\]", cause)  # So that a full disk is known for one.
        raise OSError(int(number[1]), message) if number else OSError(message)


def _write_from_stdin(folder: Path) -> None:
    with open_sinks(folder) as sinks, suppress(EOFError):
        while True:
            for table, rows in pickle.load(sys.stdin.buffer):
                sinks[table].write(rows)


if __name__ == "__main__":
    _write_from_stdin(Path(sys.argv[1]))
