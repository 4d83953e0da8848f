"""Guesses the role of each column of a table, from its name and its cells."""

import re
from collections import Counter

from annotation.importers.readers.batch import ImportOptions, read_time
from annotation.importers.readers.roles import (
    ANNOTATOR,
    ATTRIBUTE,
    FIELD,
    GOLD,
    ITEM,
    LABELS,
    ONE_PERSON,
    QUESTION,
    SHOWN,
    TEXTS,
    THEIRS,
    TIME,
    UNUSED,
    WHICH,
    WHO,
    RoleGuess,
    is_wordy,
)
from manyvoices.errors import listed
from manyvoices.tables.reader import Table
from manyvoices.text.strings import fold

_ID = r"([ _.-]?(id|no|nr|number|name|key))?"
# The earlier pattern wins.
_ANNOTATORS = (
    f"annotator{_ID}",
    f"_?({WHO}){_ID}",
    f"(user|reviewer|person|pseudonym|who|prolific_p){_ID}",
)
_ITEMS = (f"item{_ID}", f"_?(task|instance|unit|example|stimulus|doc|document|hit){_ID}")
_IDS = r"(.*[ _.-])?(id|uid|uuid)|index|#|column 1|unnamed: 0"
_WHICH = r"question([ _]?(id|key|name))?|variable|aspect|dimension|criterion|measure|attribute"
_TIMES = r"(.*[ _])?(time|timestamp|date|datetime|created|submitted|at)"
_DURATIONS = r".*(seconds|duration|time)([ _].*)?"
_TRAITS = r"(.*[ _])?(gender|sex|age|race|ethnicity|education|occupation|nationality|group)"
_IDENTIFYING = rf"{_IDS}|(.*[ _])?(e-?mail|name|code|ip|address|at)"


def guess_roles(table: Table, wishes: ImportOptions) -> RoleGuess:
    guess = RoleGuess(table)
    people = [table.column(fold(x)) for x in wishes.annotators]
    guess.give(ITEM, [table.column(fold(wishes.item))] if wishes.item else [])
    guess.give(THEIRS if len(people) > 1 else ANNOTATOR, people)
    guess.give(QUESTION, [table.column(fold(x)) for x in wishes.labels])
    guess.give(UNUSED, [x for x in guess.rest if not any(guess.cells(x))])
    guess.give(ANNOTATOR, [] if people else guess.named(*_ANNOTATORS)[:1])
    guess.give(ITEM, [] if wishes.item else guess.named(*_ITEMS)[:1])
    who = guess.having(ANNOTATOR)
    if who and not (guess.having(ITEM) or wishes.labels) and _lists_annotators(guess, who[0]):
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


def _lists_annotators(guess: RoleGuess, who: str) -> bool:
    """Such a table has a row for each, and nothing but ids before their names."""
    before = guess.table.columns[: guess.table.columns.index(who)]
    if guess.named("label") or (guess.named(LABELS) and guess.named(TEXTS, _IDS)):
        return False
    return guess.variety(who) > 0.7 and all(re.fullmatch(_IDENTIFYING, x) for x in before)


def _find_item(guess: RoleGuess, who: list[str]) -> None:
    """An item's id comes back with each annotator, which a row's own number does not."""
    others = guess.named(LABELS, GOLD, _TIMES, ONE_PERSON)
    named = guess.named(_IDS, r".*id", TEXTS)
    first = [x for x in guess.rest[:1] if x not in others and guess.variety(x, *who) > 0.6]
    shared = [x for x in named if guess.variety(x) < 1 and guess.variety(x, *who) > 0.5]
    found = (shared + [x for x in first if guess.variety(x) < 1] if who else []) + named + first
    guess.give(ITEM, found[:1])
    if found and found[0] != "id":
        guess.doubts.append(f"took {found[0]!r} for the item. If it is not, use --item.")
    elif not found and who:
        guess.obstacle = "has no column for the item. Name it with --item."
    elif not found:
        guess.doubts.append("has no column for the item, so its rows are numbered.")


def _find_people(guess: RoleGuess) -> None:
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


def _sort_the_rest(guess: RoleGuess, who: list[str]) -> None:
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
        steady = guess.steadiness(column, ITEM, gaps=column in texts)
        of_item = steady == 1
        # A text that differs within a few items is a fault to report, and not an answer.
        if (steady > 0.5 and column in texts) or (of_item and _is_text(guess, column)):
            role = SHOWN
        elif who and column in traits and guess.follows(column, ANNOTATOR):
            role = FIELD if of_item and repeated else ATTRIBUTE
        elif of_item and (settled or column in technical or (repeated and column not in labels)):
            role = FIELD
        else:
            role = UNUSED if settled or column in technical else QUESTION
        guess.roles[column] = role


def _is_text(guess: RoleGuess, column: str) -> bool:
    texts = set(guess.cells(column))
    return "" not in texts and is_wordy(texts)
