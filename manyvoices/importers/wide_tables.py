"""Works out what the columns of a wide table are: annotators, items or questions."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from statistics import median

from manyvoices.errors import listed, quoted
from manyvoices.importers.item_keys import PART_NAMES, SUBSET_NAMES
from manyvoices.importers.labels import REMARK_NAMES, LabelCounts
from manyvoices.importers.options import ATTRIBUTES, BY_ANNOTATOR, BY_ITEM, LONG
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_LABELS,
    ANNOTATOR_NAMES,
    ATTRIBUTE,
    FIELD,
    GOLD_NAMES,
    IDENTIFYING_NAMES,
    ITEM,
    ITEM_COLUMNS,
    ITEM_LABELS,
    LABEL_NAMES,
    NUMBERED_ANNOTATOR,
    TECHNICAL_NAMES,
    TEXT_NAMES,
    TRAIT_NAMES,
    UNUSED,
    RoleGuess,
    is_wordy,
)
from manyvoices.importers.summaries import is_summary_name, summary_columns
from manyvoices.tables.cells import is_missing

ANNOTATOR_HEADING = rf"(?:(.+)[ _.-])?({NUMBERED_ANNOTATOR})(?:[ _.-](.+))?"
_ITEM_HEADING = (
    r"(item|i|sent|sentence|text|stim|stimulus|unit|case|doc|image|img|clip|trial)[ _.#-]*\d+"
    r"|.+\.(jpe?g|png|wav|mp[34]|txt)"
)
_QUALITY = (
    r"(.*[ _.-])?(\w+(ness|ility|[cdmnrstv]ity|[ae]ncy|acy|ence|ance|tion)|overall|quality|grammar"
    r"|sentiment|valence|arousal|style|tone|(q|question)[ _.]?\d+)([ _.-].*)?"
)
_LAYOUTS = {
    BY_ANNOTATOR: "each of those columns is an annotator",
    BY_ITEM: "each of those columns is an item, and each row an annotator",
    LONG: "each of those columns is a question",
    ATTRIBUTES: "those columns describe the annotators",
}


def numbered_annotators(guess: RoleGuess) -> list[str]:
    """Columns with names such as `rater1`, or with the same name, as in `label, label, label`."""
    found = [x for x in guess.named(ANNOTATOR_HEADING) if x not in guess.named(GOLD_NAMES)]
    about = rf".*[ _.-](comment|note|remark|time|date)s?|{GOLD_NAMES}"
    found = [x for x in found if not re.fullmatch(about, x)]
    again = guess.named(rf"({LABEL_NAMES}|{ANNOTATOR_NAMES}) \(\d+\)")
    found = found or (again and guess.named(rf"{again[0].split()[0]}( \(\d+\))?"))
    # Somebody who has not begun has an empty column, which is already left out.
    empty = [x for x in guess.with_role(UNUSED) if re.fullmatch(NUMBERED_ANNOTATOR, x)]
    return found if len(found) + len(empty) > 1 else []


def alike_columns(guess: RoleGuess) -> list[str]:
    """The columns that seem to hold labels of one kind, without those named as summaries."""
    others = guess.named(
        TEXT_NAMES, GOLD_NAMES, TRAIT_NAMES, PART_NAMES, SUBSET_NAMES, *TECHNICAL_NAMES
    )
    used = {x: guess.labels(x) for x in guess.unassigned if x not in others}
    used = {x: y for x, y in used.items() if not is_summary_name(x)}
    numeric = _of_one_range({x: y for x, y in used.items() if y.numeric and y.numbers})
    # In a few rows, long labels look like free text. Unlike that, they recur in other columns.
    words = {x: y for x, y in used.items() if not (y.numeric or re.fullmatch(REMARK_NAMES, x))}
    times = Counter(label for each in words.values() for label in each.filled)
    common = {label for label in times if times[label] > 1 and not is_missing(label)}
    texts = {x for x, y in words.items() if y.kind(x) == "text"}
    wordy = [x for x, y in words.items() if _share_within(y, common) > (0.5 if x in texts else 0)]
    chosen = numeric if len(numeric) > len(wordy) else wordy
    if not chosen:
        return []
    # Neither a stray word nor labels of its own set a column apart from those that flank it, or
    # that are headed like it.
    shared, order = {label for x in chosen for label in used[x].filled}, list(used)
    between = set(order[order.index(chosen[0]) : order.index(chosen[-1])])
    stems = {stem for stem, count in Counter(map(_stem, chosen)).items() if stem and count > 1}
    return [
        name
        for name, labels in used.items()
        if name in chosen
        or _stem(name) in stems
        or (chosen is wordy and name in between and name in words and name not in texts)
        or _share_within(labels, shared) >= 0.8
    ]


def _stem(heading: str) -> str:
    """What a series of headings has in common, as `s` in `s12` or `story` in `story b`."""
    found = re.fullmatch(r"(.*?)(\d+|[ _.-]\w)", heading)
    return found[1] if found else ""


def _of_one_range(columns: dict[str, LabelCounts]) -> list[str]:
    """Leaves out a column such as the year or the text's length, beside ratings from 1 to 5."""
    if len(columns) < 3:
        return list(columns)
    numbers = {x: sorted(each.numbers.values()) for x, each in columns.items()}
    low, high = (median(each[end] for each in numbers.values()) for end in (0, -1))
    slack = max(high - low, 4)
    return [x for x, each in numbers.items() if each[0] <= high + slack and each[-1] >= low - slack]


def _share_within(labels: LabelCounts, others: set[str]) -> float:
    given = {x: labels.counts[x] for x in labels.filled if not is_missing(x)}
    return sum(count for x, count in given.items() if x in others) / (sum(given.values()) or 1)


def beside_label(guess: RoleGuess, alike: Sequence[str]) -> list[str]:
    """Beside a column such as `label`, only columns with the same labels can be annotators'."""
    if not (named := guess.named(LABEL_NAMES)):
        return list(alike)
    labels = set(guess.labels(named[0]).filled)
    return [x for x in alike if x not in named and _share_within(guess.labels(x), labels) >= 0.8]


def assign_annotators(guess: RoleGuess, columns: Sequence[str], by_name: bool) -> None:
    """`by_name` says that the headings are plainly annotators', so that no value overrules them."""
    columns = list(columns) if by_name else _without_summaries(guess, columns, "annotator")
    guess.assign(ANNOTATOR_LABELS, columns)
    if summaries := [x for x in guess.unassigned if is_summary_name(x)]:
        guess.warnings.append(f"took {listed(summaries)} for a summary, and not for an annotator.")


def assign_items(guess: RoleGuess, given: Sequence[str]) -> None:
    """Assigns every column of a table that has a row for each annotator."""
    if not guess.with_role(ANNOTATOR):
        first = [x for x in guess.unassigned[:1] if x not in given and _names_rows(guess, x)]
        guess.assign(ANNOTATOR, first)
    guess.assign(ITEM_LABELS, given or _without_summaries(guess, alike_columns(guess), "item"))
    guess.assign(ATTRIBUTE, guess.named(TRAIT_NAMES))
    guess.assign(UNUSED, guess.unassigned)


def _names_rows(guess: RoleGuess, column: str) -> bool:
    if re.fullmatch(rf"{IDENTIFYING_NAMES}|(subject|student|listener|p)([ _]?id)?", column):
        return True
    return guess.distinct_share(column) == 1 and column not in alike_columns(guess)


def _without_summaries(guess: RoleGuess, columns: Sequence[str], noun: str) -> list[str]:
    people, found = list(columns), summary_columns(guess, columns)
    for column, match in found.items():
        fact = f"in every row, {quoted(guess.heading(column))} is the {match.statistic} of others"
        rest = [x for x in people if x != column and not (x in found and found[x].certain)]
        if match.certain:
            people.remove(column)
            guess.assign(FIELD if noun == "annotator" else UNUSED, [column])
            guess.warnings.append(f"{fact}, so it was not taken for an {noun}.")
        elif noun == "annotator" and match.chance < 0.01:
            everybody = [*rest, column]
            raise AmbiguousFile(
                guess.table.name,
                f"{fact}.",
                Reading("it was worked out from them", _give(rest), {"annotators": rest}),
                Reading("it is somebody's own labels", _give(everybody), {"annotators": everybody}),
            )
        elif noun == "annotator" and match.chance < 0.2:
            guess.warnings.append(f"{fact}, but counts as an annotator. If not, {_give(rest)}.")
    return people


def _give(annotators: Sequence[str]) -> str:
    if len(annotators) > 4:
        return f"name {listed(annotators)} each with --annotator"
    return "give " + " ".join(f"--annotator {shlex.quote(x)}" for x in annotators)


def layout_without_annotator(guess: RoleGuess, columns: Sequence[str]) -> str:
    """What these alike columns are, when no column names the annotator."""
    key = guess.with_role(ITEM)
    rows_are_items = len(key) > 1 or any(_plainly_items(guess, x) for x in key)
    rows_are_items = rows_are_items or bool(guess.named(TEXT_NAMES))
    if _most(columns, _QUALITY):
        raise _which(guess, columns, BY_ANNOTATOR, LONG, *([] if rows_are_items else [BY_ITEM]))
    if rows_are_items:
        return BY_ANNOTATOR
    people = rf"(?:{ANNOTATOR_NAMES}|ann|expert|user)[ _.#-]*(\d+|[a-z])"
    named_rows = key and _most([x.lower() for x in guess.keys(key[0]).values[:50]], people)
    if named_rows or _most(columns, _ITEM_HEADING):
        return BY_ITEM
    are_initials = _most(columns, r"[^\W\d]{1,3}")
    is_long = len(columns) > max(len(guess.table), 3) and not are_initials
    if _are_numbered(columns) or is_long or is_wordy(set(columns)):
        raise _which(guess, columns, BY_ANNOTATOR, BY_ITEM)
    return BY_ANNOTATOR


def layout_of_people(guess: RoleGuess, needs_labels: bool) -> str:
    """What a table with one row for each annotator holds: their labels, or facts about them."""
    columns = alike_columns(guess)
    if len(columns) < 2:
        return ATTRIBUTES
    if needs_labels or (_are_numbered(columns) and not _most(columns, _QUALITY)):
        return BY_ITEM
    facts = set(guess.unassigned) - set(guess.named(IDENTIFYING_NAMES))
    if len(columns) > max(2, len(facts) / 2):
        raise _which(guess, columns, BY_ITEM, ATTRIBUTES)
    return ATTRIBUTES


def _plainly_items(guess: RoleGuess, column: str) -> bool:
    names = (*ITEM_COLUMNS, TEXT_NAMES, PART_NAMES)
    is_named = any(re.fullmatch(pattern, column) for pattern in names)
    return is_named or is_wordy(set(guess.keys(column).values[:100]))


def _most(names: Sequence[str], pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, name)) for name in names) > len(names)


def _are_numbered(columns: Sequence[str]) -> bool:
    """Whether most are one word with different numbers, as are s1, s2 and s3."""
    stems = Counter(re.sub(r"\d+", "0", x) for x in columns if re.search(r"\d", x))
    return 2 * max(stems.values(), default=0) > max(len(columns), 2)


def _which(guess: RoleGuess, columns: Sequence[str], *layouts: str) -> AmbiguousFile:
    readings = (Reading(_LAYOUTS[x], f"give --layout {x}", {"layout": x}) for x in layouts)
    doubt = f"it is not clear what the columns {listed(map(guess.heading, columns), 4)} are."
    return AmbiguousFile(guess.table.name, doubt, *readings)
