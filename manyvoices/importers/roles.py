"""The roles that a table's columns can have, and the names and patterns that suggest each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from manyvoices.importers.labels import LabelCounts
from manyvoices.tables.table import Table

ITEM, ANNOTATOR, QUESTION = "id", "annotator", "question"
ANNOTATOR_LABELS, QUESTION_NAME = "labels", "which"
SHOWN, FIELD, ATTRIBUTE, TIME, UNUSED = "shown", "field", "attribute", "time", "private"
KINDS = ("scale", "choice", "choices", "number", "text")
ROLES = {
    ITEM: "The item",
    ANNOTATOR: "The annotator",
    **{kind: f"Question: {kind}" for kind in KINDS},
    ANNOTATOR_LABELS: "One person's labels",
    SHOWN: "Item text",
    FIELD: "About the item",
    ATTRIBUTE: "About the person",
    QUESTION_NAME: "Question's name",
    TIME: "Time of judging",
    UNUSED: "Left out",
}

ANNOTATOR_NAMES = (
    "annotator|rater|worker|coder|judge|labell?er|assessor|participant|respondent|observer"
)
LABEL_NAMES = (
    r"labels?|answer|rating|score|annotation|judge?ment|response|value|code|category|class"
)
TEXT_NAMES = r"(.*[ _.-])?(text|title|sentence|content|body|tweet|post|review|question|prompt) ?\d?"
GOLD_NAMES = r"(gold|truth|ground[ _]?truth|true(?=[ _]label))([ _.-].+)?|.+[ _.-](gold|truth)"
NUMBERED_ANNOTATOR = (
    rf"(?:{ANNOTATOR_NAMES}|ann|reviewer|expert|user|label)[ _.-]?(?:\d+|[a-z]\b)|[rawcj]\d+"
)
# A row with some of these names is likely to be the table's header.
HEADER_NAMES = {"item", "id", "annotator", "rater", "worker", "coder", "label", "text", "workerid"}
HEADER_NAMES |= {"hitid", "gold", "rating"}


@dataclass
class RoleGuess:
    table: Table
    roles: dict[str, str] = field(default_factory=dict)
    # Guesses that the user should be told about, since no column's name confirms them.
    warnings: list[str] = field(default_factory=list)
    # Why the table cannot be read without more options, if that is so.
    error: str = ""

    @property
    def unassigned(self) -> list[str]:
        return [x for x in self.table.columns if x not in self.roles]

    def named(self, *patterns: str) -> list[str]:
        return [x for pattern in patterns for x in self.unassigned if re.fullmatch(pattern, x)]

    def with_role(self, role: str) -> list[str]:
        return [x for x in self.roles if self.roles[x] == role]

    def assign(self, role: str, columns: Sequence[str]) -> None:
        self.roles |= dict.fromkeys(columns, role)

    def cells(self, column: str) -> list[str]:
        return [row.cells[column].strip() for row in self.table.rows]

    def labels(self, *columns: str) -> LabelCounts:
        return LabelCounts((x for column in columns for x in self.cells(column)), self.table.number)

    def distinct_share(self, *columns: str) -> float:
        """The number of distinct values in these columns, as a share of the rows."""
        return len(set(zip(*map(self.cells, columns), strict=True))) / len(self.table.rows)

    def constant_share(self, column: str, role: str, gaps: bool = False) -> float:
        """The share of the items or annotators (by `role`) who have one value in the column."""
        if not (owners := self.with_role(role)):
            return float(role == ITEM)
        pairs = set(zip(self.cells(owners[0]), self.cells(column), strict=True))
        sizes = list(Counter(x for x, cell in pairs if cell or not gaps).values())
        return sizes.count(1) / len(sizes) if sizes else 1

    def is_constant_within(self, column: str, role: str, gaps: bool = False) -> bool:
        return self.constant_share(column, role, gaps) == 1


def is_wordy(texts: set[str]) -> bool:
    """Whether an item's field is something to read, and not a code, an address or data."""
    wordy = [x for x in texts if x[:1] not in "[{" and (len(x.split()) > 2 or not x[:9].isascii())]
    return 2 * sum(any(map(str.isalpha, x)) and len(x) > 11 for x in wordy) > len(texts)


def texts_among(items: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The items' fields that look like texts for annotators to read."""
    cells: dict[str, set[str]] = {}
    for fields in items.values():
        for name, cell in fields.items():
            cells.setdefault(name, set()).add(cell)
    texts = [x for x in cells if re.fullmatch(TEXT_NAMES, x) or is_wordy(cells[x] - {""})]
    return [x for x in texts if not re.fullmatch(GOLD_NAMES, x)]
