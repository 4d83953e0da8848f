"""Guesses the role of each column of a table, from its name and its cells."""

import re
from collections import Counter

from manyvoices.errors import listed
from manyvoices.importers.batch import ImportOptions, read_time
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_LABELS,
    ANNOTATOR_NAMES,
    ATTRIBUTE,
    FIELD,
    GOLD_NAMES,
    ITEM,
    LABEL_NAMES,
    NUMBERED_ANNOTATOR,
    QUESTION,
    QUESTION_NAME,
    SHOWN,
    TEXT_NAMES,
    TIME,
    UNUSED,
    RoleGuess,
    is_wordy,
)
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

_ID = r"([ _.-]?(id|no|nr|number|name|key))?"
# If several columns match, the one that matches the earlier pattern is taken.
_ANNOTATORS = (
    f"annotator{_ID}",
    f"_?({ANNOTATOR_NAMES}){_ID}",
    f"(user|reviewer|person|pseudonym|who|prolific_p){_ID}",
)
_ITEMS = (f"item{_ID}", f"_?(task|instance|unit|example|stimulus|doc|document|hit){_ID}")
_IDS = r"(.*[ _.-])?(id|uid|uuid)|index|#|column 1|unnamed: 0"
_WHICH = r"question([ _]?(id|key|name))?|variable|aspect|dimension|criterion|measure|attribute"
_TIMES = r"(.*[ _])?(time|timestamp|date|datetime|created|submitted|at)"
_DURATIONS = r".*(seconds|duration|time)([ _].*)?"
_TRAITS = r"(.*[ _])?(gender|sex|age|race|ethnicity|education|occupation|nationality|group)"
_IDENTIFYING = rf"{_IDS}|(.*[ _])?(e-?mail|name|code|ip|address|at)"


def guess_roles(table: Table, options: ImportOptions) -> RoleGuess:
    guess = RoleGuess(table)
    people = [table.column(fold(x)) for x in options.annotators]
    guess.assign(ITEM, [table.column(fold(options.item))] if options.item else [])
    guess.assign(ANNOTATOR_LABELS if len(people) > 1 else ANNOTATOR, people)
    guess.assign(QUESTION, [table.column(fold(x)) for x in options.labels])
    guess.assign(UNUSED, [x for x in guess.unassigned if not any(guess.cells(x))])
    guess.assign(ANNOTATOR, [] if people else guess.named(*_ANNOTATORS)[:1])
    guess.assign(ITEM, [] if options.item else guess.named(*_ITEMS)[:1])
    who = guess.with_role(ANNOTATOR)
    if who and not (guess.with_role(ITEM) or options.labels) and _lists_annotators(guess, who[0]):
        guess.assign(UNUSED, guess.named(_IDENTIFYING))
        guess.assign(ATTRIBUTE, guess.unassigned)
        return guess

    if not guess.with_role(ITEM):
        _find_item(guess, who)
    guess.assign(
        FIELD, [x for x in guess.named(GOLD_NAMES) if guess.is_constant_within(x, ITEM, gaps=True)]
    )
    guess.assign(UNUSED, guess.named(GOLD_NAMES))
    times = [x for x in guess.named(_TIMES) if not guess.is_constant_within(x, ITEM) or who]
    guess.assign(TIME, [x for x in times if all(map(read_time, filter(None, guess.cells(x))))][:1])
    if not (who or guess.with_role(ANNOTATOR_LABELS) or options.labels):
        _find_annotator_columns(guess)
    _assign_remaining(guess, who)
    return guess


def _lists_annotators(guess: RoleGuess, who: str) -> bool:
    """A table of annotators has a row for each, and only ids in the columns before the name."""
    before = guess.table.columns[: guess.table.columns.index(who)]
    if guess.named("label") or (guess.named(LABEL_NAMES) and guess.named(TEXT_NAMES, _IDS)):
        return False
    return guess.distinct_share(who) > 0.7 and all(re.fullmatch(_IDENTIFYING, x) for x in before)


def _find_item(guess: RoleGuess, who: list[str]) -> None:
    """Prefers a column whose values repeat, as an item's id does and a row's number does not."""
    others = guess.named(LABEL_NAMES, GOLD_NAMES, _TIMES, NUMBERED_ANNOTATOR)
    named = guess.named(_IDS, r".*id", TEXT_NAMES)
    first = [
        x for x in guess.unassigned[:1] if x not in others and guess.distinct_share(x, *who) > 0.6
    ]
    shared = [
        x for x in named if guess.distinct_share(x) < 1 and guess.distinct_share(x, *who) > 0.5
    ]
    found = (
        (shared + [x for x in first if guess.distinct_share(x) < 1] if who else []) + named + first
    )
    guess.assign(ITEM, found[:1])
    if found and found[0] != "id":
        guess.warnings.append(f"took {found[0]!r} for the item. If it is not, use --item.")
    elif not found and who:
        guess.error = "has no column for the item. Name it with --item."
    elif not found:
        guess.warnings.append("has no column for the item, so its rows are numbered.")


def _find_annotator_columns(guess: RoleGuess) -> None:
    """No column names the annotator, so either each has a column or they are anonymous."""
    pattern = rf"(.+[ _.-])?({NUMBERED_ANNOTATOR})([ _.-].+)?"
    if len(annotator_columns := guess.named(pattern)) > 1:
        guess.assign(ANNOTATOR_LABELS, annotator_columns)
        return
    others = guess.named(TEXT_NAMES, _IDS)
    rest = [x for x in guess.unassigned if x not in others and guess.labels(x).kind(x) != "text"]
    if guess.named(LABEL_NAMES) and all(
        guess.is_constant_within(x, ITEM) for x in rest if x not in guess.named(LABEL_NAMES)
    ):
        guess.warnings.append("names no annotators, so nobody's agreement can be followed.")
        return
    used = {x: guess.labels(x) for x in rest}
    times = Counter(label for x in rest for label in used[x].filled)
    alike = [x for x in rest if used[x].numeric or any(times[y] > 1 for y in used[x].filled)]
    ask = "Name each annotator's column with --annotator, or each question's with --label."
    if len(alike) > 1 and all(guess.distinct_share(x) > 0.8 for x in guess.with_role(ITEM)):
        guess.assign(ANNOTATOR_LABELS, alike)
        guess.warnings.append(
            f"took {listed(alike)} for annotators, though they could be questions. {ask}"
        )
    else:
        found = f"It is not clear who judged what in {listed(guess.table.columns, 20)}."
        guess.error = f"has no column 'annotator'. {found} {ask}"


def _assign_remaining(guess: RoleGuess, who: list[str]) -> None:
    repeated = any(guess.distinct_share(x) < 1 for x in guess.with_role(ITEM))
    if not guess.with_role(QUESTION) and not guess.with_role(ANNOTATOR_LABELS):
        guess.assign(QUESTION, guess.named("label"))
    settled = bool(guess.with_role(QUESTION) or guess.with_role(ANNOTATOR_LABELS))
    which = [x for x in guess.named(_WHICH) if not guess.is_constant_within(x, ITEM, gaps=True)]
    if who and len(guess.with_role(QUESTION) or guess.named(LABEL_NAMES)) == 1 and which:
        guess.assign(QUESTION_NAME, which[:1])
        guess.assign(QUESTION, [] if settled else guess.named(LABEL_NAMES))
        settled = True
    texts, labels, traits = guess.named(TEXT_NAMES), guess.named(LABEL_NAMES), guess.named(_TRAITS)
    technical = guess.named(_IDS, _TIMES, _DURATIONS, *_ANNOTATORS)
    for column in guess.unassigned:
        steady = guess.constant_share(column, ITEM, gaps=column in texts)
        of_item = steady == 1
        # A text that differs within a few items is a fault to report, and not an answer.
        if (steady > 0.5 and column in texts) or (of_item and _is_text(guess, column)):
            role = SHOWN
        elif who and column in traits and guess.is_constant_within(column, ANNOTATOR):
            role = FIELD if of_item and repeated else ATTRIBUTE
        elif of_item and (settled or column in technical or (repeated and column not in labels)):
            role = FIELD
        else:
            role = UNUSED if settled or column in technical else QUESTION
        guess.roles[column] = role


def _is_text(guess: RoleGuess, column: str) -> bool:
    texts = set(guess.cells(column))
    return "" not in texts and is_wordy(texts)
