"""What every command shows in one way: its progress bar, its warnings and its JSON."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import TextIO

from manyvoices.progress import ProgressReporter

_YELLOW = "\x1b[33;1m{}\x1b[0m"


@contextmanager
def terminal_feedback(stream: TextIO) -> Iterator[ProgressReporter]:
    """Shows progress if `stream` is a terminal, and the notes once the work has succeeded."""
    with ExitStack() as stack:
        feedback = _ProgressBar(stream, stack) if stream.isatty() else ProgressReporter()
        yield feedback
    style = _YELLOW if stream.isatty() and not os.environ.get("NO_COLOR") else "{}"
    for note in feedback.notes:
        print(style.format(f"Warning: {note}"), file=stream)


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2)


class _ProgressBar(ProgressReporter):
    def __init__(self, stream: TextIO, stack: ExitStack) -> None:
        super().__init__()
        self._stream, self._stack = stream, stack

    @cached_property
    def _update(self) -> Callable[..., None]:
        """The bar is made at the first report of progress, so that quick work does not wait."""
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(file=self._stream), transient=True)
        return partial(self._stack.enter_context(bar).update, bar.add_task(""))

    def progress(self, step: str, done: int, total: int) -> None:
        self._update(description=step, completed=done, total=total)
