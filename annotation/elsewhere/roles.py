"""Guesses the part that each column of a table of judgements plays."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotation.elsewhere.batch import Wishes, read_time
from annotation.elsewhere.labels import Labels
from projects.errors import listed
from projects.files.tables import Table
from projects.text import fold

ITEM, ANNOTATOR, QUESTION, THEIRS, WHICH = "id", "annotator", "question", "labels", "which"
SHOWN, FIELD, ATTRIBUTE, TIME, UNUSED = "shown", "field", "attribute", "time", "private"
KINDS = {
    "scale": "a scale",
    "choice": "one option",
    "choices": "any options",
    "number": "a number",
    "text": "free text",
}
ROLES = {
    ITEM: "The item",
    ANNOTATOR: "The annotator",
    **{kind: f"Question: {label}" for kind, label in KINDS.items()},
    THEIRS: "One annotator's labels",
    SHOWN: "Item text",
    FIELD: "About the item",
    ATTRIBUTE: "About the annotator",
    WHICH: "Names the question",
    TIME: "When it was judged",
    UNUSED: "Left out",
}

_WHO = "annotator|rater|worker|coder|judge|labell?er|assessor|participant|respondent|observer"
_ID = r"([ _.-]?(id|no|nr|number|name|key))?"
# The earlier pattern wins.
_ANNOTATORS = (f"annotator{_ID}", f"_?({_WHO}){_ID}", f"(user|reviewer|person|who|prolific_p){_ID}")
_ITEMS = (f"item{_ID}", f"_?(task|instance|unit|example|stimulus|doc|document|hit){_ID}")
_IDS = r"(.*[ _.-])?(id|uid|uuid)|index|#|column 1|unnamed: 0"
LABELS = r"labels?|answer|rating|score|annotation|judge?ment|response|value|code|category|class"
TEXTS = r"(.*[ _.-])?(text|title|sentence|content|body|tweet|post|review|question|prompt) ?\d?"
GOLD = r"(gold|truth|ground[ _]?truth|true(?=[ _]label))([ _.-].+)?|.+[ _.-](gold|truth)"
ONE_PERSON = rf"(?:{_WHO}|ann|reviewer|expert|user|label)[ _.-]?(?:\d+|[a-z]\b)|[rawcj]\d+"
_WHICH = r"question([ _]?(id|key|name))?|variable|aspect|dimension|criterion|measure|attribute"
_TIMES = r"(.*[ _])?(time|timestamp|date|datetime|created|submitted|at)"
_DURATIONS = r".*(seconds|duration|time)([ _].*)?"
_TRAITS = r"(.*[ _])?(gender|sex|age|race|ethnicity|education|occupation|nationality|group)"
_IDENTIFYING = rf"{_IDS}|(.*[ _])?(e-?mail|name|code|ip|address|at)"
EXPECTED = {"item", "id", "annotator", "rater", "worker", "coder", "label", "text", "workerid"}
EXPECTED |= {"hitid", "gold", "rating"}


@dataclass
class Guess:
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

    def follows(self, column: str, role: str, gaps: bool = False) -> bool:
        """Whether the column is the same in all rows of one item, or of one annotator."""
        if not (owners := self.having(role)):
            return role == ITEM
        pairs = set(zip(self.cells(owners[0]), self.cells(column), strict=True))
        return max(Counter(x for x, cell in pairs if cell or not gaps).values(), default=1) == 1


def guess_roles(table: Table, wishes: Wishes) -> Guess:
    guess = Guess(table)
    people = [table.column(fold(x)) for x in wishes.annotators]
    guess.give(ITEM, [table.column(fold(wishes.item))] if wishes.item else [])
    guess.give(THEIRS if len(people) > 1 else ANNOTATOR, people)
    guess.give(QUESTION, [table.column(fold(x)) for x in wishes.labels])
    guess.give(UNUSED, [x for x in guess.rest if not any(guess.cells(x))])
    guess.give(ANNOTATOR, [] if people else guess.named(*_ANNOTATORS)[:1])
    guess.give(ITEM, [] if wishes.item else guess.named(*_ITEMS)[:1])
    who = guess.having(ANNOTATOR)
    about_items = guess.having(ITEM) or wishes.labels or guess.named(LABELS, TEXTS)
    if who and not about_items and guess.variety(*who) > 0.7:
        guess.give(UNUSED, guess.named(_IDENTIFYING))
        guess.give(ATTRIBUTE, guess.rest)
        return guess

    if not guess.having(ITEM):
        _find_item(guess, who)
    guess.give(FIELD, [x for x in guess.named(GOLD) if guess.follows(x, ITEM, gaps=True)])
    guess.give(UNUSED, guess.named(GOLD))
    times = [x for x in guess.named(_TIMES) if not guess.follows(x, ITEM) or who]
    guess.give(TIME, [x for x in times if all(map(read_time, filter(None, guess.cells(x))))][:1])
    if not (who or guess.having(THEIRS) or wishes.labels):
        _find_people(guess)
    _sort_the_rest(guess, who)
    return guess


def _find_item(guess: Guess, who: list[str]) -> None:
    """An item's id comes back with each annotator, which a row's own number does not."""
    others = guess.named(LABELS, GOLD, _TIMES, ONE_PERSON)
    named = guess.named(_IDS, r".*id", TEXTS)
    first = [x for x in guess.rest[:1] if x not in others and guess.variety(x, *who) > 0.8]
    shared = [x for x in named if guess.variety(x) < 1 and guess.variety(x, *who) > 0.5]
    found = (shared + [x for x in first if guess.variety(x) < 1] if who else []) + named + first
    guess.give(ITEM, found[:1])
    if found and found[0] != "id":
        guess.doubts.append(f"took {found[0]!r} for the item. If it is not, use --item.")
    elif not found and who:
        guess.obstacle = "has no column for the item. Name it with --item."
    elif not found:
        guess.doubts.append("has no column for the item, so its rows are numbered.")


def _find_people(guess: Guess) -> None:
    """With no column that names the annotator, each may have a column, or none is known."""
    pattern = rf"(.+[ _.-])?({ONE_PERSON})([ _.-].+)?"
    if len(theirs := guess.named(pattern)) > 1:
        guess.give(THEIRS, theirs)
        return
    others = guess.named(TEXTS, _IDS)
    rest = [x for x in guess.rest if x not in others and guess.labels(x).kind(x) != "text"]
    if guess.named(LABELS) and all(
        guess.follows(x, ITEM) for x in rest if x not in guess.named(LABELS)
    ):
        guess.doubts.append("names no annotators, so nobody's agreement can be followed.")
        return
    used = {x: guess.labels(x) for x in rest}
    times = Counter(label for x in rest for label in used[x].filled)
    alike = [x for x in rest if used[x].numeric or any(times[y] > 1 for y in used[x].filled)]
    ask = "Name each annotator's column with --annotator, or each question's with --label."
    if len(alike) > 1 and all(guess.variety(x) > 0.8 for x in guess.having(ITEM)):
        guess.give(THEIRS, alike)
        guess.doubts.append(
            f"took {listed(alike)} for annotators, though they could be questions. {ask}"
        )
    else:
        found = f"It is not clear who judged what in {listed(guess.table.columns, 20)}."
        guess.obstacle = f"has no column 'annotator'. {found} {ask}"


def _sort_the_rest(guess: Guess, who: list[str]) -> None:
    repeated = any(guess.variety(x) < 1 for x in guess.having(ITEM))
    if not guess.having(QUESTION) and not guess.having(THEIRS):
        guess.give(QUESTION, guess.named("label"))
    settled = bool(guess.having(QUESTION) or guess.having(THEIRS))
    which = [x for x in guess.named(_WHICH) if not guess.follows(x, ITEM, gaps=True)]
    if who and len(guess.having(QUESTION) or guess.named(LABELS)) == 1 and which:
        guess.give(WHICH, which[:1])
        guess.give(QUESTION, [] if settled else guess.named(LABELS))
        settled = True
    texts, labels, traits = guess.named(TEXTS), guess.named(LABELS), guess.named(_TRAITS)
    technical = guess.named(_IDS, _TIMES, _DURATIONS, *_ANNOTATORS)
    for column in guess.rest:
        of_item = guess.follows(column, ITEM, gaps=column in texts)
        if of_item and (column in texts or _is_text(guess, column)):
            role = SHOWN
        elif who and column in traits and guess.follows(column, ANNOTATOR):
            role = FIELD if of_item and repeated else ATTRIBUTE
        elif of_item and (settled or column in technical or (repeated and column not in labels)):
            role = FIELD
        else:
            role = UNUSED if settled or column in technical else QUESTION
        guess.roles[column] = role


def _is_text(guess: Guess, column: str) -> bool:
    texts = set(guess.cells(column))
    return "" not in texts and is_wordy(texts)


def is_wordy(texts: set[str]) -> bool:
    """Whether an item's field is something to read, and not a code, an address or data."""
    wordy = [x for x in texts if x[:1] not in "[{" and (x.count(" ") > 1 or not x[:9].isascii())]
    return 2 * sum(any(map(str.isalpha, x)) and len(x) > 11 for x in wordy) > len(texts)


def texts_among(items: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The fields to show."""
    cells: dict[str, set[str]] = {}
    for fields in items.values():
        for name, cell in fields.items():
            cells.setdefault(name, set()).add(cell)
    texts = [x for x in cells if re.fullmatch(TEXTS, x) or is_wordy(cells[x] - {""})]
    return [x for x in texts if not re.fullmatch(GOLD, x)]
