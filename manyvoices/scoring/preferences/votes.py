"""Votes on pairs of systems, as the arrays that every ranking takes."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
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
        texts = ((vote.left_text, vote.right_text) for vote in votes)
        styles = [None if a is None or b is None else style_differences(a, b) for a, b in texts]
        return cls(
            systems,
            np.array([places[x.left] for x in votes], np.intp),
            np.array([places[x.right] for x in votes], np.intp),
            np.array([x.score for x in votes], float),
            numbered([x.input for x in votes], np.arange(len(votes))),
            np.array([x or [0] * len(STYLES) for x in styles], float) if any(styles) else None,
            numbered([x.annotator for x in votes], np.arange(len(votes))),
        )

    def where(self, chosen: NDArray[Any]) -> Self:
        """Selects votes by a mask or by their indices, and keeps all the systems."""
        optional = self.inputs, self.styles, self.annotators
        inputs, styles, annotators = (None if x is None else x[chosen] for x in optional)
        sides = self.left[chosen], self.right[chosen]
        return type(self)(self.systems, *sides, self.score[chosen], inputs, styles, annotators)

    def counts(self) -> Indices:
        """Returns each system's number of votes."""
        return np.bincount(np.concatenate([self.left, self.right]), minlength=len(self.systems))

    def wins(self) -> Floats:
        """Systems × systems: how often the row beat the column, with a tie as half."""
        size = len(self.systems)
        won = np.bincount(self.left * size + self.right, self.score, size**2)
        lost = np.bincount(self.right * size + self.left, 1 - self.score, size**2)
        return (won + lost).astype(float).reshape(size, size)


def style_differences(left: str, right: str) -> list[float]:
    """(left − right) / (left + right) for each of STYLES, or 0 where neither has any.

    Saying nothing is no style. If it were, controlling for length would excuse an empty output.
    """
    if not (left.strip() and right.strip()):
        return [0.0] * len(STYLES)
    return [(a - b) / (a + b or 1) for a, b in zip(_style(left), _style(right), strict=True)]


def _style(text: str) -> list[int]:
    return [len(text.strip()), *(len(each.findall(text)) for each in _MARKDOWN.values())]


def numbered(inputs: Sequence[Hashable | None], of_votes: Indices) -> Indices | None:
    """Numbers each vote's input or annotator. If only some votes lack one, each gets its own."""
    known = {x: n for n, x in enumerate(sorted(set(inputs) - {None}, key=repr))}
    numbers = np.array([known.get(x, -1) for x in inputs], np.intp)[of_votes]
    numbers[numbers < 0] = len(known) + np.arange(np.count_nonzero(numbers < 0))
    return numbers if known else None
