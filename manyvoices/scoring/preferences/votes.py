"""Votes on pairs of systems, as the arrays that every ranking takes."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from manyvoices.errors import InputError, quoted
from manyvoices.stats.arrays import Floats, Indices

_MARKDOWN = {
    "headers": re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE),
    "lists": re.compile(r"^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]", re.MULTILINE),
    "bold": re.compile(r"\*\*[^*\n]+\*\*|__[^_\n]+__"),
}
STYLES = ("length", *_MARKDOWN)


class Vote(NamedTuple):
    left: str
    right: str
    # 1 if left won, 0.5 for a tie or both bad, 0 if right won.
    score: float
    input: Hashable | None = None
    left_text: str | None = None
    right_text: str | None = None
    annotator: Hashable | None = None


@dataclass(frozen=True)
class Votes:
    """Votes in the order in which they were cast. `left` and `right` index `systems`."""

    systems: Sequence[str]
    left: Indices
    right: Indices
    score: Floats
    inputs: Indices | None = None
    # Votes × STYLES, as from `style_differences`.
    styles: Floats | None = None
    annotators: Indices | None = None

    def __len__(self) -> int:
        return len(self.score)

    @classmethod
    def of(cls, rows: Iterable[Vote]) -> Self:
        """A vote that lacks a text, among others that have theirs, shows no difference in style."""
        votes = list(rows)
        for n, vote in enumerate(votes, 1):
            if vote.score not in (0, 0.5, 1):
                raise InputError(f"vote {n}: the score {quoted(vote.score)} is not 1, 0.5 or 0.")
            if vote.left == vote.right:
                raise InputError(f"vote {n}: has {quoted(vote.left)} on both sides.")
        systems = sorted({name for vote in votes for name in vote[:2]})
        places = {name: n for n, name in enumerate(systems)}
        styles = None
        if any(x.left_text is not None and x.right_text is not None for x in votes):
            left = [vote.left_text or "" for vote in votes]
            styles = style_differences(left, [vote.right_text or "" for vote in votes])
        return cls(
            systems,
            np.array([places[x.left] for x in votes], np.intp),
            np.array([places[x.right] for x in votes], np.intp),
            np.array([x.score for x in votes], float),
            _numbered([x.input for x in votes]),
            styles,
            _numbered([x.annotator for x in votes]),
        )

    def where(self, chosen: NDArray[Any]) -> Self:
        """Selects votes by a mask or by their indices, and keeps all the systems."""
        optional = self.inputs, self.styles, self.annotators
        inputs, styles, annotators = (None if x is None else x[chosen] for x in optional)
        sides = self.left[chosen], self.right[chosen]
        return type(self)(self.systems, *sides, self.score[chosen], inputs, styles, annotators)

    def counts(self) -> Indices:
        """Returns each system's number of votes."""
        return np.asarray(np.rint((self._wins + self._wins.T).sum(axis=1)), np.intp)

    def wins(self) -> Floats:
        """Systems × systems: how often the row beat the column, with a tie as half."""
        return self._wins.copy()

    @cached_property
    def _wins(self) -> Floats:
        size = len(self.systems)
        pairs = self.left * size + self.right
        won, met = (np.bincount(pairs, x, size**2).reshape(size, size) for x in (self.score, None))
        return (won + (met - won).T).astype(float)


def style_differences(left: Sequence[str], right: Sequence[str]) -> Floats:
    """Votes × STYLES: (left − right) / (left + right), or 0 where neither output has any.

    Saying nothing is no style. If it were, controlling for length would excuse an empty output.
    """
    style = cache(_style)
    first, second = (np.array(list(map(style, texts)), float) for texts in (left, right))
    both_said = (first[:, :1] > 0) & (second[:, :1] > 0)
    return np.where(both_said, (first - second) / np.maximum(first + second, 1), 0.0)


def _style(text: str) -> list[int]:
    return [len(text.strip()), *(len(each.findall(text)) for each in _MARKDOWN.values())]


def numbered_apart(codes: NDArray[np.integer]) -> Indices | None:
    """Gives each vote that lacks an input or annotator, and so has the code -1, one of its own.

    Returns None if all the votes lack it.
    """
    if (lacking := codes < 0).all():
        return None
    numbers = codes.astype(np.intp)
    numbers[lacking] = numbers.max() + 1 + np.arange(np.count_nonzero(lacking))
    return numbers


def _numbered(names: Sequence[Hashable | None]) -> Indices | None:
    known = {x: n for n, x in enumerate(sorted(set(names) - {None}, key=repr))}
    return numbered_apart(np.array([known.get(x, -1) for x in names], np.intp))
