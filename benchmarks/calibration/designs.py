"""The simulated crowds, and what a check reports."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from manyvoices.results import Result
from manyvoices.stats.arrays import Floats, Ints

# The share of a judgement's variance that comes from who gave it. Public ratings have 13 to 19%.
ANNOTATOR_VARIANCE = 0.15


@dataclass(frozen=True)
class Design:
    annotators: int
    # So many of them take a task nine times as readily as the others.
    busy: int
    per_item: int = 3

    def assign(self, items: int, random: np.random.Generator, per_item: int = 0) -> Ints:
        """Items × places: the distinct annotators of each item, in rising order."""
        eagerness = np.where(np.arange(self.annotators) < self.busy, 9, 1)
        waits = random.exponential(size=(items, self.annotators)) / eagerness
        first = np.argsort(waits, axis=1)[:, : per_item or self.per_item]
        return np.sort(first, axis=1).astype(np.int32)

    def leanings(self, random: np.random.Generator) -> Floats:
        """Each annotator's own shift, on a scale on which a judgement has variance 1."""
        return random.normal(0, ANNOTATOR_VARIANCE**0.5, self.annotators)


DESIGNS = [Design(3, busy=0), Design(10, busy=2), Design(50, busy=5)]


@dataclass(frozen=True)
class Trial:
    figure: str
    kind: Literal["coverage", "false positives"]
    # The interval held the truth, or the test rejected a true null. None if there was neither.
    hit: bool | None


def covers(figure: str, result: Result, truth: float) -> Trial:
    if result.low is None or result.high is None:
        return Trial(figure, "coverage", None)
    return Trial(figure, "coverage", result.low <= truth <= result.high)


def rejects(figure: str, p: float | None) -> Trial:
    """For a study in which the null hypothesis holds."""
    return Trial(figure, "false positives", None if p is None else p < 0.05)
