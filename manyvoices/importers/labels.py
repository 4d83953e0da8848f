"""Counts the labels that one question got, and guesses from them what kind of question it was."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from manyvoices.errors import InputError
from manyvoices.files.json_records import cell_text
from manyvoices.tables.cells import LARGEST
from manyvoices.tables.label_sets import split_labels
from manyvoices.text.strings import fold

MAX_OPTIONS = 500
# Whole numbers are taken for a scale only if they span at most this many points.
MAX_GUESSED_POINTS = 11
# How statistics programs and spreadsheets write that there is no value.
NO_VALUE = {"na", "n/a", "#n/a", "#div/0!", "#value!", "nan", "null", ".", "-"}
_REMARKS = re.compile(r"(.*[ _.-])?(comment|why|explanation|feedback|note|rationale|remark)s?")


def split_set(value: Any, known: Collection[str] = ()) -> list[str]:
    """The labels of a set, which a cell joins by | or lists as JSON."""
    if isinstance(value, str):
        cell = value
        value = split_labels(cell, known) if known else cell.split("|")
        if cell.startswith("[") and cell.endswith("]"):
            with suppress(ValueError, RecursionError):
                value = map(cell_text, json.loads(cell))
    return [part for part in value if part.strip()]


def is_prose(counts: Counter[str]) -> bool:
    """Whether these are too long or too varied to be options."""
    if len(counts) > MAX_OPTIONS or max(map(len, counts), default=0) > 1000:
        return True
    words = sum(max(len(text.split()), len(text) / 10) for text in counts) / (len(counts) or 1)
    varied = len(counts) / (counts.total() or 1)
    return (varied > 0.6 and (len(counts) > 20 or words >= 3)) or (varied > 0.2 and words > 12)


class LabelCounts:
    def __init__(self, values: Iterable[Any], number: Callable[[str], float]) -> None:
        self.counts = Counter(values)
        self.filled = [x for x in self.counts if (x.strip() if isinstance(x, str) else x)]
        self._number = number

    @cached_property
    def numbers(self) -> dict[Any, float]:
        found = {}
        for value in self.filled:
            with suppress(InputError):
                # A larger number is likely to be a code, and a float would round it.
                if isinstance(value, str) and abs(number := self._number(value)) <= LARGEST:
                    found[value] = int(number) if number.is_integer() else number
        return found

    @cached_property
    def words(self) -> list[Any]:
        """The labels that are not numbers. `1,200` is an ambiguous number, and not a word."""
        return [
            x
            for x in self.filled
            if x not in self.numbers and not re.fullmatch(r"\s*[+-]?\d+[.,]\d{3}\s*", str(x))
        ]

    @cached_property
    def gaps(self) -> list[str]:
        return [x for x in self.words if isinstance(x, str) and fold(x) in NO_VALUE]

    @cached_property
    def numeric(self) -> bool:
        return len(self.filled) > len(self.words) == len(self.gaps)

    @property
    def whole(self) -> bool:
        return all(isinstance(x, int) for x in self.numbers.values())

    def kind(self, name: str = "") -> str:
        if self.numeric:
            points = set(self.numbers.values())
            if len(self.numbers) + len(self.gaps) < len(self.filled):
                return "number"
            if len(points) < 3:
                return "choice"
            return (
                "scale"
                if self.whole and max(points) - min(points) < MAX_GUESSED_POINTS
                else "number"
            )
        if any(isinstance(x, tuple) for x in self.filled):
            return "choices"
        counts: Counter[str] = Counter()
        for value in self.filled:
            for part in split_set(value):
                counts[part] += self.counts[value]
        if is_prose(counts) or _REMARKS.fullmatch(name):
            return "text"
        return "choices" if any(split_set(x) != [x] for x in self.filled) else "choice"
