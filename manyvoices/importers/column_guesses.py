"""Guesses the role of each column of a table, from its name and its cells."""

import re
from collections.abc import Sequence

import numpy as np

from manyvoices.errors import InputError, listed
from manyvoices.importers import wide_tables
from manyvoices.importers.item_keys import (
    PART_NAMES,
    SUBSET_NAMES,
    add_named_parts,
    ask_about_repeats,
    find_item,
)
from manyvoices.importers.options import ATTRIBUTES, BY_ANNOTATOR, BY_ITEM, LONG, ImportOptions
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_COLUMNS,
    ANNOTATOR_LABELS,
    ANNOTATOR_NAMES,
    ATTRIBUTE,
    FIELD,
    FILE,
    GOLD_NAMES,
    ID_NAMES,
    IDENTIFYING_NAMES,
    ITEM,
    ITEM_COLUMNS,
    LABEL_NAMES,
    QUESTION,
    QUESTION_NAME,
    SHOWN,
    TECHNICAL_NAMES,
    TEXT_NAMES,
    TIME,
    TIME_NAMES,
    TRAIT_NAMES,
    UNUSED,
    RoleGuess,
    is_wordy,
)
from manyvoices.importers.summaries import is_summary_name
from manyvoices.importers.times import is_time, read_times
from manyvoices.tables.cells import is_missing
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

_WHICH = r"question([ _]?(id|key|name))?|variable|aspect|dimension|criterion|measure|attribute"
# A column with more names than this holds the items' own questions, and not those of a form.
_MOST_QUESTIONS = 100
# On up to this many items, everybody may well have agreed on a rare label.
_MOST_UNANIMOUS = 20


def guess_roles(table: Table, options: ImportOptions, labels_only: bool = False) -> RoleGuess:
    """Gives every column a role, even if the guess ends in an `error`.

    With `labels_only` the table must hold judgements, and fields, times and traits are not sought.
    """
    guess = RoleGuess(table)
    _take_options(guess, options)
    try:
        _find_judgements(guess, options, labels_only)
    except InputError as error:
        guess.error = error
    if not (labels_only and guess.with_role(QUESTION, ANNOTATOR_LABELS)):
        _assign_remaining(guess)
    guess.assign(UNUSED, guess.unassigned)
    if options.roles and not isinstance(guess.error, AmbiguousFile):
        guess.roles |= {x: role for x, role in options.roles.items() if x in table.columns}
        guess.error, guess.warnings = None, []
    return guess


def _take_options(guess: RoleGuess, options: ImportOptions) -> None:
    def columns(names: Sequence[str], option: str) -> list[str]:
        return [guess.table.column(fold(name), option=option) for name in names]

    people = columns(options.annotators, "--annotator")
    is_wide = len(people) > 1 or options.layout == BY_ANNOTATOR
    if len(people) > 1 and options.layout not in ("", BY_ANNOTATOR):
        raise guess.fault("only one column can name the annotator. Give --annotator only once.")
    guess.assign(ANNOTATOR_LABELS if is_wide else ANNOTATOR, people)
    guess.assign(ITEM, columns(options.items, "--item"))
    guess.assign(TIME, columns([options.time] if options.time else [], "--time"))
    # Any other name is sought among the questions, once the table has been read.
    guess.assign(QUESTION, [fold(x) for x in options.labels if fold(x) in guess.unassigned])
    if options.annotator_per_file:
        guess.assign(ANNOTATOR, [FILE])


def _find_judgements(guess: RoleGuess, options: ImportOptions, labels_only: bool) -> None:
    layout = options.layout
    # An empty `label` may hold empty sets. A file command reports any of the three as it is.
    needed = ["item", "annotator", "label"] if labels_only else ["label"] * (options.level == "set")
    guess.assign(UNUSED, [x for x in guess.unassigned if x not in needed and guess.is_blank(x)])
    if not guess.with_role(ANNOTATOR, ANNOTATOR_LABELS) and layout != BY_ANNOTATOR:
        guess.assign(ANNOTATOR, _annotator_columns(guess)[:1])
    if layout == BY_ITEM:
        return wide_tables.assign_items(guess, guess.with_role(ITEM, QUESTION))
    if layout != ATTRIBUTES and not options.items:
        guess.assign(ITEM, guess.named(*ITEM_COLUMNS)[:1])
    if not layout and not options.labels and _has_a_row_for_each_person(guess):
        layout = wide_tables.layout_of_people(guess, labels_only)
    if layout == BY_ITEM:
        return _take_columns_for_items(guess)
    if layout == ATTRIBUTES:
        guess.assign(UNUSED, guess.named(IDENTIFYING_NAMES, re.escape(FILE)))
        return guess.assign(ATTRIBUTE, guess.unassigned)

    if not guess.with_role(ITEM):
        find_item(guess)
    _find_question_names(guess, options)
    if not options.items:
        add_named_parts(guess)
    if not labels_only:
        _find_gold_and_time(guess, options)
    if not guess.with_role(ANNOTATOR, ANNOTATOR_LABELS, QUESTION) and layout != LONG:
        _read_as_wide(guess, options)
    if not guess.with_role(QUESTION, ANNOTATOR_LABELS) and guess.layout != BY_ITEM:
        names = LABEL_NAMES if guess.with_role(QUESTION_NAME) else r"label( \(\d+\))?"
        guess.assign(QUESTION, guess.named(names))
    if not options.items and guess.with_role(ANNOTATOR, ANNOTATOR_LABELS):
        ask_about_repeats(guess, _possible_parts(guess))
    return None


def _annotator_columns(guess: RoleGuess) -> list[str]:
    """Beside `rater1` and `rater2`, a `participant` or a `user` is who was rated."""
    rated = len(guess.named(rf"({ANNOTATOR_NAMES})[ _.#-]*(\d+|[a-z])")) > 1
    return guess.named(*ANNOTATOR_COLUMNS[: 1 if rated else None])


def _has_a_row_for_each_person(guess: RoleGuess) -> bool:
    """Such a table has only ids in the columns before the name."""
    who, columns = guess.with_role(ANNOTATOR), guess.table.columns
    if not who or who == [FILE] or guess.with_role(ITEM) or guess.named("label"):
        return False
    if guess.named(LABEL_NAMES) and guess.named(TEXT_NAMES, ID_NAMES):
        return False
    before = [x for x in columns[: columns.index(who[0])] if x != FILE]
    has_only_ids = all(re.fullmatch(f"{IDENTIFYING_NAMES}|{TIME_NAMES}", x) for x in before)
    return has_only_ids and guess.distinct_share(*who) > 0.7


def _take_columns_for_items(guess: RoleGuess) -> None:
    wide_tables.assign_items(guess, [])
    guess.warnings.append("took each row for an annotator, and each column for an item.")


def _find_question_names(guess: RoleGuess, options: ImportOptions) -> None:
    """In some tables a column says which question each row answers."""
    answers = guess.with_role(QUESTION) or guess.named("label") or guess.named(LABEL_NAMES)
    is_long = len(answers) == 1 and bool(guess.with_role(ANNOTATOR))
    if not (is_long or guess.with_role(ANNOTATOR_LABELS) or wide_tables.numbered_annotators(guess)):
        return
    for column in guess.named(_WHICH):
        if not guess.is_constant_within(column, ITEM, gaps=True):
            is_many = guess.distinct(column) > _MOST_QUESTIONS and not options.items
            guess.assign(ITEM if is_many else QUESTION_NAME, [column])
            if is_many:
                guess.warnings.append(f"took {column!r} for a part of the item.")
            return


def _find_gold_and_time(guess: RoleGuess, options: ImportOptions) -> None:
    gold = guess.named(GOLD_NAMES)
    guess.assign(FIELD, [x for x in gold if guess.is_constant_within(x, ITEM, gaps=True)])
    guess.assign(UNUSED, guess.named(GOLD_NAMES))
    for column in [] if options.time else guess.named(TIME_NAMES):
        cells = [x for x in guess.keys(column).values if not is_missing(x)]
        sample = cells[:: len(cells) // 50 + 1]
        if 2 * sum(map(is_time, sample)) < max(len(sample), 1):
            continue
        of_item = guess.is_constant_within(column, ITEM)
        if of_item and guess.with_role(ANNOTATOR) and _items_repeat(guess):
            try:
                read_times(cells, dates=options.dates)
            except InputError:
                continue  # It is likely to be the item's own date, which is not worth a question.
        if not of_item or guess.with_role(ANNOTATOR):
            guess.assign(TIME, [column])
            return


def _items_repeat(guess: RoleGuess) -> bool:
    key = guess.with_role(ITEM)
    return bool(key) and guess.distinct_share(*key) < 1


def _read_as_wide(guess: RoleGuess, options: ImportOptions) -> None:
    """No column names the annotator, so the table is wide, or else they are anonymous."""
    if numbered := wide_tables.numbered_annotators(guess):
        return wide_tables.assign_annotators(guess, numbered, by_name=True)
    alike = wide_tables.alike_columns(guess)
    if options.layout == BY_ANNOTATOR:
        people = [x for x in alike if x not in guess.named(LABEL_NAMES)]
        return wide_tables.assign_annotators(guess, people or guess.unassigned, by_name=False)

    alike, key = wide_tables.beside_label(guess, alike), guess.with_role(ITEM)
    if len(alike) > 1 and not options.items:
        ask_about_repeats(guess, [x for x in guess.unassigned if x not in alike])
    if len(alike) > 1 and (not key or guess.distinct_share(*key) > 0.8):
        if wide_tables.layout_without_annotator(guess, alike) == BY_ITEM:
            guess.assign(ANNOTATOR, key)
            guess.warnings.clear()
            return _take_columns_for_items(guess)
        wide_tables.assign_annotators(guess, alike, by_name=False)
        guess.warnings.append(
            f"took {listed(guess.with_role(ANNOTATOR_LABELS))} for annotators, though they could "
            "be questions. If they are, give --layout long."
        )
        return None
    labels = guess.named(LABEL_NAMES)
    others = [x for x in guess.unassigned if x not in (*labels, FILE, *guess.named(ID_NAMES))]
    varying = [x for x in others if not guess.is_constant_within(x, ITEM)]
    if not labels or any(guess.labels(x).kind(x) != "text" for x in varying):
        raise guess.fault(
            f"has no column 'annotator'. It is not clear who judged what in {_found(guess)}. Name "
            "the annotator's column, or each one's, with --annotator, or each question's with "
            "--label. For one person's file, give --annotator-per-file."
        )
    return None


def _found(guess: RoleGuess) -> str:
    return listed([x for x in guess.table.columns if x != FILE], 20)


def _possible_parts(guess: RoleGuess) -> list[str]:
    """The columns that could tell items apart. Without a `label`, the last hold the answers."""
    if guess.with_role(QUESTION, ANNOTATOR_LABELS) or guess.named(LABEL_NAMES):
        found = guess.unassigned
    else:
        found = [x for x in guess.unassigned[:-1] if not guess.labels(x).numeric]
    # One person's several files are asked about in other words.
    alone = any(guess.distinct(x) == 1 for x in guess.with_role(ANNOTATOR) if FILE in found)
    return [x for x in found if not (x == FILE and alone)]


def _assign_remaining(guess: RoleGuess) -> None:
    key, who, repeated = guess.with_role(ITEM), guess.with_role(ANNOTATOR), _items_repeat(guess)
    settled = bool(guess.with_role(QUESTION, ANNOTATOR_LABELS))
    texts, labels, traits = map(guess.named, (TEXT_NAMES, LABEL_NAMES, TRAIT_NAMES))
    technical = guess.named(*TECHNICAL_NAMES, PART_NAMES, SUBSET_NAMES)
    guess.assign(UNUSED, guess.named(re.escape(FILE)))
    unanimous = []
    for column in guess.unassigned:
        steady = guess.constant_share(column, key, gaps=column in texts) if key else 1
        of_item = steady == 1
        # A text that differs within a few items is a fault to report, and not an answer.
        if (steady > 0.5 and column in texts) or (of_item and _is_text(guess, column)):
            role = SHOWN
        elif who and column in traits and guess.is_constant_within(column, ANNOTATOR):
            role = FIELD if of_item and repeated else ATTRIBUTE
        elif of_item and (settled or column in technical or (repeated and column not in labels)):
            role = FIELD
            if not (settled or column in technical or is_summary_name(column)):
                unanimous.append(column)
        else:
            role = UNUSED if settled or column in guess.named(*TECHNICAL_NAMES) else QUESTION
        guess.roles[column] = role
    guess.assign(QUESTION, _unanimous_questions(guess, unanimous))


def _is_text(guess: RoleGuess, column: str) -> bool:
    texts = guess.keys(column).values
    return bool(texts[0]) and is_wordy(set(texts))


def _unanimous_questions(guess: RoleGuess, columns: Sequence[str]) -> list[str]:
    """Columns that are the same within each item, but only because everybody agreed on them.

    They stand among the questions, and have the same labels, as one of `joy, anger, fear` has.
    """
    questions, order = guess.with_role(QUESTION), guess.table.columns.index
    if not questions:
        return [x for x in columns if guess.distinct(x) > 1 and guess.labels(x).kind(x) != "text"]
    labels = {label for x in questions for label in guess.keys(x).values}
    alike = [x for x in columns if set(guess.keys(x).values) <= labels]
    found = [x for x in alike if order(x) > order(questions[0]) or len(questions) > 1]
    if found and labels <= {"0", "1"} and _is_one_hot(guess, [*questions, *found]):
        return found
    return [x for x in found if _could_be_unanimous(guess, x, len(questions) > 1)]


def _is_one_hot(guess: RoleGuess, columns: Sequence[str]) -> bool:
    ones = sum(
        x.mapped([value == "1" for value in x.values], int) for x in map(guess.keys, columns)
    )
    return bool(np.all(ones == 1))


def _could_be_unanimous(guess: RoleGuess, column: str, among_several: bool) -> bool:
    if re.match(r"(is|has)[ _]|.*(check|control|batch|condition)", column):
        return False
    codes, item = guess.keys(column).codes, guess.groups(*guess.with_role(ITEM))
    rare = np.unique(item[codes != np.bincount(codes).argmax()])
    return among_several and len(rare) <= _MOST_UNANIMOUS
