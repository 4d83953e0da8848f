"""Counts the labels that one question got, and guesses from them what kind of question it was."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from manyvoices.errors import InputError
from manyvoices.stats.arrays import Floats
from manyvoices.tables.cells import LARGEST, is_missing, trimmed
from manyvoices.tables.label_sets import split_labels
from manyvoices.tables.table import text_column

MAX_OPTIONS = 500
# Whole numbers are taken for a scale only if they span at most this many points.
MAX_GUESSED_POINTS = 11
# Up to this many cells are read sooner than Arrow has compiled its patterns.
_FEW = 500
REMARK_NAMES = r"(.*[ _.-])?(comment|why|explanation|feedback|note|rationale|remark)s?"


def split_set(value: Any, known: Collection[str] = ()) -> list[str]:
    """The labels of a set, which is a tuple, or a cell that lists them or joins them by |."""
    parts = split_labels(value, known) if isinstance(value, str) else value
    return [part for part in parts if trimmed(part)]


def numbers_in(cells: Sequence[str], number: Callable[[str], float]) -> Floats:
    """Each cell's number, or NaN. Of many cells, only the unusual ones are read one by one."""
    numbers, others = np.full(len(cells), np.nan), list(range(len(cells)))
    if len(cells) > _FEW:
        texts = text_column(cells)
        # With three decimals, the point may group the thousands.
        is_plain = pc.match_substring_regex(texts, r"^-?\d{1,99}(\.(\d\d?|\d{4,}))?$")
        numbers = np.array(pc.if_else(is_plain, texts, None).cast(pa.float64()))
        may_be = np.asarray(pc.match_substring_regex(texts, r"^\PL*\pN\PL*([eE]\PL+)?$"))
        others = np.flatnonzero(may_be & np.isnan(numbers)).tolist()
    for n in others:
        with suppress(InputError):
            numbers[n] = number(cells[n])
    return numbers


def is_word(cell: Any) -> bool:
    """Of a cell that gave no number. `1,200` is an ambiguous number, and not a word."""
    return not re.fullmatch(r"\s*[+-]?\d+[.,]\d{3}\s*", str(cell))


def is_prose(counts: Counter[str]) -> bool:
    """Whether these are too long or too varied to be options."""
    if len(counts) > MAX_OPTIONS or max(map(len, counts), default=0) > 1000:
        return True
    words = sum(max(len(text.split()), len(text) / 10) for text in counts) / (len(counts) or 1)
    varied = len(counts) / (counts.total() or 1)
    return (varied > 0.6 and (len(counts) > 20 or words >= 3)) or (varied > 0.2 and words > 12)


class LabelCounts:
    def __init__(self, values: Iterable[Any], number: Callable[[str], float]) -> None:
        """`values` may also give each label's count, as a mapping."""
        self.counts = Counter(values)
        self.filled = [x for x in self.counts if (trimmed(x) if isinstance(x, str) else x)]
        self._number = number

    @cached_property
    def numbers(self) -> dict[Any, float]:
        texts = [x for x in self.filled if isinstance(x, str)]
        found = zip(texts, numbers_in(texts, self._number).tolist(), strict=True)
        # A larger number is likely to be a code, and a float would round it.
        return {text: int(x) if x.is_integer() else x for text, x in found if abs(x) <= LARGEST}

    @cached_property
    def words(self) -> list[Any]:
        """The labels that are not numbers."""
        return [x for x in self.filled if x not in self.numbers and is_word(x)]

    @cached_property
    def gaps(self) -> list[str]:
        return [x for x in self.words if isinstance(x, str) and is_missing(x)]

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
            if len(counts) > MAX_OPTIONS:
                break
        if is_prose(counts) or re.fullmatch(REMARK_NAMES, name):
            return "text"
        return "choices" if any(split_set(x) != [x.strip()] for x in self.filled) else "choice"
