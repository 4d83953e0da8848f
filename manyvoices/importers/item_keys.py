"""Finds the columns that name the item, and joins their cells into one key."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from manyvoices.errors import listed, quoted
from manyvoices.importers.labels import REMARK_NAMES
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_COLUMNS,
    FILE,
    GOLD_NAMES,
    ID_NAMES,
    ID_SUFFIX,
    ITEM,
    LABEL_NAMES,
    NUMBERED_ANNOTATOR,
    QUESTION_NAME,
    TEXT_NAMES,
    TIME_NAMES,
    RoleGuess,
)
from manyvoices.tables.table import Categories, Table

SEPARATOR = " / "
# If one of these differs between an item's rows, they are about different things.
PART_NAMES = (
    r"(.*[ _.-])?(sys|system|model|engine|generator|doc|document|seg|segment|turn|utterance|input)"
    rf"{ID_SUFFIX}|(sent|sentence|token|output|summary|candidate|response)[ _.-]?(id|no|nr|idx)"
)
# Each of these may number its items anew, but may also divide one item's judgements.
SUBSET_NAMES = rf"(split|subset|partition|dataset|corpus|lang|language|lp){ID_SUFFIX}"
# These tell somebody's second judgement of an item from their first.
_OCCASIONS = (
    rf"(.*[ _.-])?(round|session|trial|pass|attempt|wave|phase|repeat|repetition|order|run|sample"
    rf"|revision|day|week|position|confidence|seconds|duration){ID_SUFFIX}"
)


def find_item(guess: RoleGuess) -> None:
    """Prefers a column whose values repeat, as an item's id does and a row's number does not."""
    who = guess.with_role(ANNOTATOR)
    others = guess.named(LABEL_NAMES, GOLD_NAMES, TIME_NAMES, NUMBERED_ANNOTATOR, PART_NAMES)
    named = guess.named(ID_NAMES, r".*id|nr\.?|no\.", TEXT_NAMES)
    first = [x for x in guess.unassigned[:1] if x not in others and _could_be_item(guess, x, who)]
    # If rows were unpacked from lists, the item is whatever told the packed rows apart.
    if not who and (index := guess.table.index) is not None:
        named.sort(key=lambda x: guess.distinct(x) != len(index.unique()))
    shared = [
        x for x in named if guess.distinct_share(x) < 1 and guess.distinct_share(x, *who) > 0.5
    ]
    found = (
        (shared + [x for x in first if guess.distinct_share(x) < 1] if who else []) + named + first
    )
    found = found or guess.named(PART_NAMES)
    guess.assign(ITEM, found[:1])
    if found and found[0] != "id":
        guess.warnings.append(f"took {found[0]!r} for the item. If it is not, use --item.")


def _could_be_item(guess: RoleGuess, column: str, who: Sequence[str]) -> bool:
    """Without a column of annotators, the first may be one more of those that hold labels."""
    if who:
        share = guess.distinct_share(column, *who, *guess.named(PART_NAMES))
        return share > (0.9 if who == [FILE] else 0.6) and len(guess.unassigned) > 1
    if guess.distinct_share(column) <= 0.6 or len(guess.unassigned) < 2:
        return False
    stem, beside = (re.sub(r"\d+", "0", x) for x in (column, guess.unassigned[1]))
    if stem == beside:
        return False
    own, others = guess.labels(column), [guess.labels(x) for x in guess.unassigned[1:4]]
    if not own.numeric:
        return 2 * sum(any(x in each.counts for each in others) for x in own.filled) < len(
            own.filled
        )
    numbers = guess.keys(column).mapped([own.numbers.get(x, np.nan) for x in own.counts], float)
    theirs = [x for each in others if each.numeric for x in each.numbers.values()]
    counts_up = len(guess.unassigned) > 2 and (np.diff(numbers) == 1).all()
    within = theirs and ((min(theirs) <= numbers) & (numbers <= max(theirs))).mean() >= 0.5
    return own.whole and bool(counts_up or not within)


def add_named_parts(guess: RoleGuess) -> None:
    """Adds the columns to the key whose names and cells show that they tell items apart."""
    key, who = guess.with_role(ITEM), guess.with_role(ANNOTATOR)
    given = list(key)
    for column in guess.named(PART_NAMES, "id", SUBSET_NAMES) if key else ():
        if (constant := guess.constant_share(column, given, gaps=True)) == 1:
            continue
        if re.fullmatch(PART_NAMES, column):
            is_of_person = bool(who) and guess.is_constant_within(column, ANNOTATOR)
            is_part = (constant < 0.7 and not is_of_person) or _explains_repeats(guess, key, column)
            # In a table with no other columns, it must be the answer, as to "which is better?".
            is_part = is_part and len(guess.table.columns) > len(given) + len(who) + 1
        elif column == "id":
            is_part = guess.distinct_share(column) < 1 and _explains_repeats(guess, key, column)
        else:
            is_part = _explains_repeats(guess, key, column) or _explains_texts(guess, key, column)
        if is_part:
            key.append(column)
        elif re.fullmatch(SUBSET_NAMES, column) and guess.constant_share(column, key, True) < 1:
            guess.warnings.append(
                f"some items have several values of {column!r}, and each counts as one item. If "
                f"they are different items, give {_item_flags([*key, column])}."
            )
    if key == given:
        return
    for column in sorted(key, key=guess.table.columns.index):
        rest = [x for x in key if x != column]
        # A column with one value may have others in the next file.
        is_spare = guess.distinct(column) > 1 and guess.distinct(*rest) == guess.distinct(*key)
        if is_spare and re.fullmatch(f"{PART_NAMES}|{SUBSET_NAMES}", column):
            key.remove(column)
            guess.roles.pop(column, None)
    guess.assign(ITEM, key)
    guess.warnings = [x for x in guess.warnings if "for the item." not in x]
    what = f"{listed(key)} together" if len(key) > 1 else listed(key)
    guess.warnings.append(f"took {what} for the item. If that is wrong, use --item.")


def ask_about_repeats(guess: RoleGuess, candidates: Sequence[str]) -> None:
    """Stops if many rows repeat an annotator and item, and another column tells them apart."""
    key = guess.with_role(ITEM)
    skipped = guess.named(
        _OCCASIONS, TIME_NAMES, REMARK_NAMES, LABEL_NAMES, GOLD_NAMES, *ANNOTATOR_COLUMNS
    )
    if not (key and (candidates := [x for x in candidates if x not in skipped])):
        return
    if (repeats := _repeats(guess, key)) < max(2, len(guess.table) / 10):
        return
    who = guess.with_role(ANNOTATOR)
    for column in candidates:
        # A row's own id tells any rows apart. With one annotator for each item, so does a text.
        is_own_id = guess.distinct_share(column) == 1 and not re.fullmatch(TEXT_NAMES, column)
        if is_own_id or not _explains_repeats(guess, key, column):
            continue
        whole = [*key, column]
        rows = "an annotator and item" if who else "an item"
        raise AmbiguousFile(
            guess.table.name,
            f"{repeats:,} of its {len(guess.table):,} rows repeat {rows}, with another "
            f"{quoted(column)}.",
            Reading("those are different items", f"give {_item_flags(whole)}", {"items": whole}),
            Reading("they judge one item again", f"give {_item_flags(key)}", {"items": key}),
        )


def _repeats(guess: RoleGuess, key: Sequence[str]) -> int:
    return len(guess.table) - guess.distinct(*key, *guess.with_role(ANNOTATOR, QUESTION_NAME))


def _explains_repeats(guess: RoleGuess, key: Sequence[str], column: str) -> bool:
    before = _repeats(guess, key)
    return before > 0 and _repeats(guess, [*key, column]) <= before / 5


def _explains_texts(guess: RoleGuess, key: Sequence[str], column: str) -> bool:
    return any(
        guess.constant_share(text, key, gaps=True)
        < guess.constant_share(text, [*key, column], True)
        for text in guess.named(TEXT_NAMES)
    )


def _item_flags(columns: Sequence[str]) -> str:
    return " ".join(f"--item {shlex.quote(column)}" for column in columns)


def item_keys(guess: RoleGuess, columns: Sequence[str]) -> Categories:
    """Each row's key. Its parts go by their columns' names, so that every file agrees on it."""
    if len(columns) == 1:
        return guess.keys(columns[0])
    group = guess.groups(*(columns := sorted(columns)))
    example = np.zeros(group.max() + 1, np.intp)
    example[group] = np.arange(len(group))
    parts = [np.array(x.values, object)[x.codes[example]] for x in map(guess.keys, columns)]
    keys = as_keys(guess.table, pa.array(map(_joined, zip(*parts, strict=True)), pa.string()))
    return Categories(keys.values, keys.codes[group])


def as_keys(table: Table, cells: pa.Array | pa.ChunkedArray) -> Categories:
    return replace(table, data=pa.table({"key": cells})).keys("key")


def _joined(parts: tuple[str, ...]) -> str:
    if any(SEPARATOR in f" {part} " for part in parts) or not all(parts):
        return json.dumps(parts, ensure_ascii=False) if any(parts) else ""
    return SEPARATOR.join(parts)
