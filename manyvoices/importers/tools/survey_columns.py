"""A survey's columns, and what their answers say about them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from manyvoices.importers.tools.survey_headings import asks_for_remark, template
from manyvoices.tables.cells import is_missing
from manyvoices.text.strings import fold

# A cell's text, or the boxes that were ticked.
Answer = str | tuple[str, ...]
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# A point of a scale, perhaps with its label, as in "1 - Very bad" or "Very good (5)".
_POINT = re.compile(r"([+-]?(?:10|\d))(?:\.0|\s*[-–:=.)(\n]\s*\D.*)?|\D+\((10|\d)\)", re.DOTALL)
_POINTS, _NUMBERS = "\0points", "\0numbers"


@dataclass(eq=False)
class SurveyColumn:
    # No other column has this name. It becomes an item's key.
    name: str
    heading: str
    # For each response, "" if there is no answer.
    answers: list[Answer]
    # The question's own words, without the label of a grid's row or of a loop's pass.
    stem: str = ""
    # A name that the columns of one grid share, and this one's row.
    grid: str = ""
    row: str = ""
    # A name that the columns of one pass through a loop share, and that pass's label.
    loop: str = ""
    loop_label: str = ""
    # Whether it is a text box. None if the export does not say.
    typed: bool | None = None

    def __post_init__(self) -> None:
        self.stem = self.stem or self.heading

    @cached_property
    def template(self) -> str:
        return template(self.stem)

    @property
    def labels(self) -> list[str]:
        given = (x for each in self.answers for x in ([each] if isinstance(each, str) else each))
        return [label for label in given if label]

    @property
    def is_numeric(self) -> bool:
        return all(_NUMBER.fullmatch(x) or is_missing(x) for x in set(self.labels))


def split_checkboxes(columns: Sequence[SurveyColumn], separator: str) -> None:
    """Splits answers such as `cats;dogs`. An option's own comma has a space after it."""
    joint = re.compile(rf"{separator}(?! |\d{{3}}\b)")
    for column in (x for x in columns if not x.typed):
        parts = [joint.split(x) if isinstance(x, str) else list(x) for x in column.answers]
        if any(len(each) > 1 for each in parts):
            column.answers = [tuple(filter(None, map(str.strip, x))) or "" for x in parts]


def split_listed_checkboxes(columns: Sequence[SurveyColumn]) -> None:
    """Splits `cats, dogs`, in a question where the parts of such an answer also stand alone."""
    for same in by_template(columns):
        given = {label for column in same for label in column.labels}
        if not any(", " in x and given.issuperset(x.split(", ")) for x in given):
            continue
        for column in same:
            cells = (x.split(", ") if x and isinstance(x, str) else x for x in column.answers)
            column.answers = [tuple(x) or "" for x in cells]


def by_template(columns: Iterable[SurveyColumn]) -> list[list[SurveyColumn]]:
    """Columns that ask the same of different items. One that nobody answered goes with any."""
    groups: dict[str, list[SurveyColumn]] = defaultdict(list)
    for column in columns:
        groups[column.template].append(column)
    found = []
    for group in groups.values():
        # A heading such as "Q1" or "Your answer" may stand over answers of any kind.
        words = [x for x in group if x.labels and not any(map(_point, set(x.labels)))]
        words = [x for x in words if not x.is_numeric]
        others = [x for x in group if x not in words]
        found += [words, others] if words and any(x.labels for x in others) else [group]
    return found


def is_free_text(columns: Sequence[SurveyColumn], everywhere: Counter[str]) -> bool:
    """`everywhere` counts the labels of the whole survey. Options recur, and typed texts do not."""
    if all(x.is_numeric for x in columns):
        return False
    if columns[0].typed is not None:
        return columns[0].typed
    labels = [label for column in columns for label in column.labels]
    once = sum(everywhere[label] == 1 for label in labels) / len(labels)
    if asks_for_remark(columns[0].heading):
        return once > 0.3
    is_wordy = 2 * sum(len(label) > 25 for label in labels) > len(labels)
    return once > 0.6 and (len(labels) > 5 or is_wordy)


def by_kind(groups: Iterable[list[SurveyColumn]]) -> list[list[SurveyColumn]]:
    """Joins the groups that are answered in the same way, such as yes or no, or from 1 to 5."""
    kinds: list[tuple[set[str], list[SurveyColumn]]] = []
    known = [(_options(group), group) for group in groups]
    for options, group in sorted(known, key=lambda x: -len(x[0])):
        shared = [len(options & theirs) for theirs, _ in kinds]
        if 2 * max(shared, default=0) >= max(len(options), 1):
            theirs, columns = kinds[shared.index(max(shared))]
            theirs |= options
            columns += group
        else:
            kinds.append((options, list(group)))
    return [columns for _, columns in kinds]


def unlabel_points(columns: Sequence[SurveyColumn]) -> None:
    """A scale with labelled ends is exported as `1 - Very bad`, `2`, `3`. It keeps its numbers."""
    labels = {x for column in columns for x in column.answers if x}
    points = {x: _point(x) for x in labels if isinstance(x, str) and not is_missing(x)}
    if all(points.values()) and any(x == y for x, y in points.items()):
        for column in columns:
            column.answers = [points.get(x, x) if isinstance(x, str) else x for x in column.answers]


def _point(label: str) -> str:
    return found[1] or found[2] if (found := _POINT.fullmatch(label)) else ""


def _options(columns: Sequence[SurveyColumn]) -> set[str]:
    labels = {label for column in columns for label in column.labels if not is_missing(label)}
    if any(isinstance(x, tuple) for column in columns for x in column.answers):
        return set(map(fold, labels))
    if labels and all(map(_point, labels)):
        return {_POINTS}
    if labels and all(map(_NUMBER.fullmatch, labels)):
        return {_NUMBERS}
    return {_POINTS if _point(label) else fold(label) for label in labels}
