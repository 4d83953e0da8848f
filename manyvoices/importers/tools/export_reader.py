"""What the readers of all tools do alike: report faults by place, and say what they passed over."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from manyvoices.errors import InputError, listed, refuse
from manyvoices.importers.batch import (
    ImportBatch,
    ImportedJudgement,
    ImportedQuestion,
    Retraction,
    note_skipped,
)
from manyvoices.importers.labels import is_prose
from manyvoices.importers.roles import texts_among
from manyvoices.importers.times import read_times
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing

_ADDRESS = re.compile(r"\s*([a-z][a-z0-9+]*://|/data/|data:\w+/)\S.*|\S+\.[a-z]\w{1,3}", re.I)


def is_address(text: str) -> bool:
    """Whether it names a file or a web page."""
    return bool(_ADDRESS.fullmatch(text))


def times_in(
    cells: Sequence[str], file: str, dates: str, feedback: ProgressReporter
) -> list[datetime | None]:
    times = read_times(cells, file, dates)
    unread = [x for x, time in zip(cells, times, strict=True) if not (time or is_missing(x))]
    note_skipped(feedback, file, "times that cannot be read", unread)
    return times


class ExportReader:
    """Fills a batch from one tool's records."""

    # It completes "What can be read are …", for a file that has none of those.
    readable = ""

    def __init__(self, tool: str, batch: ImportBatch) -> None:
        self.tool, self.batch = tool, batch
        # Where the file has each kind of thing that was not read.
        self.skipped: dict[str, list[str]] = defaultdict(list)
        # The same for each way in which something was mended, such as "moved marks".
        self.mended: dict[str, list[str]] = defaultdict(list)
        self._problems: list[str] = []

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Records a fault in one record, so that the others are still checked."""
        try:
            yield
        except InputError as error:
            self._problems.append(f"{self.batch.name}, {place}: {error}")
        except (AttributeError, LookupError, TypeError, ValueError):
            self._problems.append(f"{self.batch.name}, {place}: is not as {self.tool} writes it.")

    def retract(self, judgement: ImportedJudgement, what: str, reason: str) -> None:
        self.skipped[what].append(judgement.place)
        self.batch.retracted.append(Retraction(judgement, reason))

    def choose(self, judgement: ImportedJudgement, name: str, labels: Sequence[str]) -> None:
        """An export does not say whether several labels were allowed, until somebody gave them."""
        asked = self.batch.questions.setdefault(name, ImportedQuestion("choice"))
        if len(labels) > 1:
            asked.kind = "choices"
        judgement.values[name] = labels[0] if len(labels) == 1 else tuple(labels)

    def find_free_text(self, name: str) -> None:
        """A tool may store typed texts, such as translations, just as it stores categories."""
        asked = self.batch.questions[name]
        given = [x.values[name] for x in self.batch.judgements if name in x.values]
        labels = Counter(y for x in given for y in (x if isinstance(x, tuple) else [x]))
        if asked.kind in ("choice", "choices") and is_prose(labels):
            asked.kind = "text"

    def finish(self, feedback: ProgressReporter) -> ImportBatch:
        batch = self.batch
        refuse(self._problems)
        if self.skipped and not (batch.questions or batch.retracted or batch.attributes):
            cause = f"has only {', '.join(self.skipped)}. What can be read are {self.readable}."
            raise InputError(f"{batch.name}: {cause}")
        for what, places in self.skipped.items():
            note_skipped(feedback, batch.name, what, list(dict.fromkeys(places)))
        for what, places in self.mended.items():
            feedback.note(
                f"{batch.name}: {what} ({len(places):,}): {listed(dict.fromkeys(places))}."
            )
        marked = [x.column for x in batch.questions.values() if x.column]
        batch.show = list(dict.fromkeys([*batch.show, *texts_among(batch.items), *marked]))
        return batch
