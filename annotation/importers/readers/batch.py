"""What every reader makes of its file, and what a user can say about how to read one."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from manyvoices.errors import listed
from manyvoices.progress import ProgressReporter
from manyvoices.tables.reader import Table
from manyvoices.text.strings import digest

LEVELS = {
    "nominal": "choice",
    "ordinal": "scale",
    "interval": "number",
    "ratio": "number",
    "set": "choices",
}
MAX_ID = 200
# Beside ISO 8601. The first is MTurk's: "Wed Jan 24 09:49:26 PST 2018".
_TIME_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%d.%m.%Y %H:%M:%S", "%d.%m.%Y %H:%M", "%d.%m.%Y")
_ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}


@dataclass(frozen=True)
class ImportOptions:
    item: str = ""
    # One column that names the annotator, or several that each hold one annotator's labels.
    annotators: Sequence[str] = ()
    labels: Sequence[str] = ()
    level: str = ""
    # Every column's role, as a lead confirmed it.
    roles: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        """Whether the user gave any option."""
        return any(vars(self).values())


@dataclass(slots=True)
class ImportedJudgement:
    """What one annotator said about one item."""

    place: str
    item: str
    # Empty if the file does not say.
    annotator: str
    # By question: a cell's text, a tuple of labels, or a tuple of (start, end, label).
    values: dict[str, Any]
    time: datetime | None = None
    by_model: bool = False


@dataclass
class ImportedQuestion:
    """What is known of a question before its answers are looked at."""

    # Empty, if it is to be guessed.
    kind: str = ""
    # The user chose the kind, so nothing that does not fit it is let through.
    chosen: bool = False
    # Points that its scale has, even if nobody used them.
    points: Sequence[int] = ()
    # The field that its spans mark.
    column: str = ""


@dataclass
class ImportBatch:
    name: str
    questions: dict[str, ImportedQuestion] = field(default_factory=dict)
    entries: list[ImportedJudgement] = field(default_factory=list)
    items: dict[str, dict[str, str]] = field(default_factory=dict)
    show: list[str] = field(default_factory=list)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    # Where the annotators' names are outside identities, the platform that they belong to.
    platform: str = ""
    # A table's only column of labels has the key `label`, whatever it is called.
    plain: bool = False
    # The lead has seen the guessed kinds in a preview.
    previewed: bool = False
    level: str = ""
    number: Callable[[str], float] = Table("", [], []).number

    def set_level(self, level: str) -> None:
        """Applies the level of measurement that the user chose to every question that has one."""
        self.level = level
        for question in self.questions.values():
            if question.kind not in ("spans", "text"):
                question.kind, question.chosen = LEVELS[level], True

    def problem(self, entry: ImportedJudgement, cause: object) -> str:
        return f"{self.name}, {entry.place}: {cause}"


def pass_over(feedback: ProgressReporter, name: str, what: str, cases: Sequence[str]) -> None:
    if cases:
        feedback.note(f"{name}: passed over {what} ({len(cases):,}): {listed(cases)}.")


def shortened(text: str, most: int) -> str:
    """Different texts stay different."""
    return text if len(text) <= most else f"{text[: most - 9]}-{digest(text)[:8]}"


def key_for(name: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    key = re.sub(r"[^\w-]+", "_", plain, flags=re.ASCII).strip("_-")
    return shortened(key or f"q-{digest(name)[:8]}", 60)


def field_name(column: str) -> str:
    """`id` stands for the item's key wherever items are shown or exported."""
    return "id (as uploaded)" if column == "id" else column


def read_time(cell: str) -> datetime | None:
    """With no zone it is UTC. 01/02/2024 could be two days, so it is no time."""
    text = re.sub("|".join(_ZONES), lambda x: _ZONES[x[0]], cell.strip())
    if found := re.fullmatch(r"(1\d{9})(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if found[2] else 1), UTC)
    iso = text.replace(" +", "+").replace("/", "-")
    for form in ("", *_TIME_FORMS):
        with suppress(ValueError, OverflowError):
            time = datetime.strptime(text, form) if form else datetime.fromisoformat(iso)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None
