"""The common form into which every reader puts its file, and the user's options for reading."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from manyvoices.errors import listed
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import read_number
from manyvoices.text.strings import digest

# The kind of question that each level of measurement becomes.
LEVELS = {
    "nominal": "choice",
    "ordinal": "scale",
    "interval": "number",
    "ratio": "number",
    "set": "choices",
}
MAX_ID = 200
# These are accepted as well as ISO 8601. The first is MTurk's: "Wed Jan 24 09:49:26 PST 2018".
_TIME_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%d.%m.%Y %H:%M:%S", "%d.%m.%Y %H:%M", "%d.%m.%Y")
_ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}


@dataclass(frozen=True)
class ImportOptions:
    """How to read one file. Queued jobs store these fields under their names."""

    item: str = ""
    # One column that names the annotator, or several that each hold one annotator's labels.
    annotators: Sequence[str] = ()
    labels: Sequence[str] = ()
    level: str = ""
    # Every column's role, as a lead confirmed it.
    roles: Mapping[str, str] = field(default_factory=dict)
    # "day-first" or "month-first", for `read_times`.
    dates: str = ""
    # Whether the file's name says who judged. None until the user has said so, or has denied it.
    annotator_per_file: bool | None = None
    layout: str = ""

    def __bool__(self) -> bool:
        """Whether the user gave any option."""
        return any(vars(self).values())


@dataclass(slots=True)
class ImportedJudgement:
    """What one annotator said about one item."""

    # Where it is in the file, such as "row 3".
    place: str
    item: str
    # Empty if the file does not say.
    annotator: str
    # By question: a cell's text, a tuple of labels, or a tuple of (start, end, label).
    values: dict[str, Any]
    time: datetime | None = None
    by_model: bool = False
    # The tool's own id of this piece of work, such as an MTurk assignment's or a Label Studio
    # annotation's. It need only be unique for this annotator and item.
    source_id: str = ""
    # When the tool last edited, approved or rejected it. It tells the later of two downloads.
    updated: datetime | None = None
    # True if the tool says that it still waits for review. Such a row undoes no rejection.
    awaits_review: bool = False
    # The tool's own id of the item, if the reader found several ids to be one item.
    tool_item: str = ""


@dataclass(slots=True)
class Retraction:
    """A judgement that its tool marks as rejected or cancelled. Its values may be empty."""

    judgement: ImportedJudgement
    # It becomes the reason of an exclusion, such as "Rejected on MTurk". It must name nobody.
    reason: str


@dataclass
class ImportedQuestion:
    """What is known of a question before its answers are looked at."""

    # Empty, if it is to be guessed.
    kind: str = ""
    # True if the user chose the kind. A label that does not fit it is then an error.
    chosen: bool = False
    # Points that its scale has, even if nobody used them.
    points: Sequence[int] = ()
    # For a question of spans, the item's field that holds the marked text.
    column: str = ""


@dataclass
class ImportBatch:
    """The judgements, items and annotators of one file."""

    name: str
    questions: dict[str, ImportedQuestion] = field(default_factory=dict)
    judgements: list[ImportedJudgement] = field(default_factory=list)
    # These are not among `judgements`. Any that an earlier download brought in stop counting.
    retracted: list[Retraction] = field(default_factory=list)
    items: dict[str, dict[str, str]] = field(default_factory=dict)
    # Set if the keys are a tool's own, and may be others in its next file. Two items are then the
    # same if this gives the same for their fields.
    item_content: Callable[[Mapping[str, str]], Hashable] | None = None
    # The items' fields that annotators are to see.
    show: list[str] = field(default_factory=list)
    # What the file says about each annotator, such as their age.
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    # If annotators are named by their ids on a platform such as MTurk, the platform's key.
    platform: str = ""
    # If true, a file's only question gets the key `label`, whatever its column is called.
    plain: bool = False
    # True if the lead has seen the guessed kinds in a preview, so that no note repeats them.
    previewed: bool = False
    level: str = ""
    # Parses a number with the file's own decimal mark.
    number: Callable[[str], float] = read_number

    def set_level(self, level: str) -> None:
        """Applies the level of measurement that the user chose to every question that has one."""
        self.level = level
        for question in self.questions.values():
            if question.kind not in ("spans", "text"):
                question.kind, question.chosen = LEVELS[level], True

    def problem(self, entry: ImportedJudgement, cause: object) -> str:
        return f"{self.name}, {entry.place}: {cause}"


def note_skipped(feedback: ProgressReporter, name: str, what: str, cases: Sequence[str]) -> None:
    if cases:
        feedback.note(f"{name}: passed over {what} ({len(cases):,}): {listed(cases)}.")


def shortened(text: str, most: int) -> str:
    """A text that is cut ends in a hash, so that different texts stay different."""
    return text if len(text) <= most else f"{text[: most - 9]}-{digest(text)[:8]}"


def question_key(name: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    key = re.sub(r"[^\w-]+", "_", plain, flags=re.ASCII).strip("_-")
    return shortened(key or f"q-{digest(name)[:8]}", 60)


def field_name(column: str) -> str:
    """Renames a column called `id`, because pages and exports use that for the item's key."""
    return "id (as uploaded)" if column == "id" else column


def read_time(cell: str) -> datetime | None:
    """A time with no zone is taken as UTC. An ambiguous date such as 01/02/2024 gives None."""
    text = re.sub("|".join(_ZONES), lambda x: _ZONES[x[0]], cell.strip())
    if found := re.fullmatch(r"(1\d{9})(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(float(text) / (1000 if found[2] else 1), UTC)
    iso = text.replace(" +", "+").replace("/", "-")
    for form in ("", *_TIME_FORMS):
        with suppress(ValueError, OverflowError):
            time = datetime.strptime(text, form) if form else datetime.fromisoformat(iso)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None
