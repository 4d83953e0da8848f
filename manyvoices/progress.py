from collections.abc import Iterable

from manyvoices.errors import listed
from manyvoices.text.strings import lookalikes


class ProgressReporter:
    """How long work tells its caller what is going on. Commands and jobs also show it."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        """Something the user should know, which does not stop the work."""
        if text not in self.notes:
            self.notes.append(text)

    def note_lookalikes(self, file: str, **names: Iterable[str]) -> None:
        """Of a file's `systems=…` or the like, those that differ only in case or spaces."""
        for what, own in names.items():
            if groups := lookalikes(own):
                alike = "; ".join(map(listed, groups[:5]))
                self.note(f"{file}: these count as different {what}: {alike}.")

    def progress(self, step: str, done: int, total: int) -> None:
        """`done` of `total` parts of `step` are finished."""

    def give_way(self) -> None:
        """Call it where long work can be taken up again. A job then lets waiting ones go first."""
