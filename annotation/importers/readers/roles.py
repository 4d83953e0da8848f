"""The parts that the columns of a table of judgements can play, and the signs of each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotation.importers.readers.labels import Labels
from manyvoices.tables.reader import Table

ITEM, ANNOTATOR, QUESTION, THEIRS, WHICH = "id", "annotator", "question", "labels", "which"
SHOWN, FIELD, ATTRIBUTE, TIME, UNUSED = "shown", "field", "attribute", "time", "private"
KINDS = ("scale", "choice", "choices", "number", "text")
ROLES = {
    ITEM: "The item",
    ANNOTATOR: "The annotator",
    **{kind: f"Question: {kind}" for kind in KINDS},
    THEIRS: "One person's labels",
    SHOWN: "Item text",
    FIELD: "About the item",
    ATTRIBUTE: "About the person",
    WHICH: "Question's name",
    TIME: "Time of judging",
    UNUSED: "Left out",
}

WHO = "annotator|rater|worker|coder|judge|labell?er|assessor|participant|respondent|observer"
LABELS = r"labels?|answer|rating|score|annotation|judge?ment|response|value|code|category|class"
TEXTS = r"(.*[ _.-])?(text|title|sentence|content|body|tweet|post|review|question|prompt) ?\d?"
GOLD = r"(gold|truth|ground[ _]?truth|true(?=[ _]label))([ _.-].+)?|.+[ _.-](gold|truth)"
ONE_PERSON = rf"(?:{WHO}|ann|reviewer|expert|user|label)[ _.-]?(?:\d+|[a-z]\b)|[rawcj]\d+"
EXPECTED = {"item", "id", "annotator", "rater", "worker", "coder", "label", "text", "workerid"}
EXPECTED |= {"hitid", "gold", "rating"}


@dataclass
class RoleGuess:
    table: Table
    roles: dict[str, str] = field(default_factory=dict)
    # What was settled without a name to go by, and what could not be settled.
    doubts: list[str] = field(default_factory=list)
    obstacle: str = ""

    @property
    def rest(self) -> list[str]:
        return [x for x in self.table.columns if x not in self.roles]

    def named(self, *patterns: str) -> list[str]:
        return [x for pattern in patterns for x in self.rest if re.fullmatch(pattern, x)]

    def having(self, role: str) -> list[str]:
        return [x for x in self.roles if self.roles[x] == role]

    def give(self, role: str, columns: Sequence[str]) -> None:
        self.roles |= dict.fromkeys(columns, role)

    def cells(self, column: str) -> list[str]:
        return [row.cells[column].strip() for row in self.table.rows]

    def labels(self, *columns: str) -> Labels:
        return Labels((x for column in columns for x in self.cells(column)), self.table.number)

    def variety(self, *columns: str) -> float:
        """The share of the rows that these columns tell apart."""
        return len(set(zip(*map(self.cells, columns), strict=True))) / len(self.table.rows)

    def steadiness(self, column: str, role: str, gaps: bool = False) -> float:
        """The share of the items, or of the annotators, in all of whose rows the cell is alike."""
        if not (owners := self.having(role)):
            return float(role == ITEM)
        pairs = set(zip(self.cells(owners[0]), self.cells(column), strict=True))
        sizes = list(Counter(x for x, cell in pairs if cell or not gaps).values())
        return sizes.count(1) / len(sizes) if sizes else 1

    def follows(self, column: str, role: str, gaps: bool = False) -> bool:
        return self.steadiness(column, role, gaps) == 1


def is_wordy(texts: set[str]) -> bool:
    """Whether an item's field is something to read, and not a code, an address or data."""
    wordy = [x for x in texts if x[:1] not in "[{" and (len(x.split()) > 2 or not x[:9].isascii())]
    return 2 * sum(any(map(str.isalpha, x)) and len(x) > 11 for x in wordy) > len(texts)


def texts_among(items: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The fields to show."""
    cells: dict[str, set[str]] = {}
    for fields in items.values():
        for name, cell in fields.items():
            cells.setdefault(name, set()).add(cell)
    texts = [x for x in cells if re.fullmatch(TEXTS, x) or is_wordy(cells[x] - {""})]
    return [x for x in texts if not re.fullmatch(GOLD, x)]
