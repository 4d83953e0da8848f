"""ROUGE-N, -L, -W, -S and -SU (Lin, 2004), on the words of any script.

Each divides the n-grams, subsequence or skip-bigrams that a candidate shares with a reference by
the candidate's size for precision, and by the reference's for recall.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.text.similarity import words
from manyvoices.text_metrics.scores import (
    CandidateScores,
    References,
    by_references,
    precision_recall_f1,
    with_f1,
)

USUAL = ("1", "2", "L", "W", "S4")
WEIGHT = 1.2
SETTINGS = {"tokens": "words", "case": "folded", "stem": "no", "references": "best"}

Words = Sequence[str]
Bag = Counter[Hashable]


@dataclass(frozen=True)
class Variant:
    prepare: Callable[[Words], Any]
    # How much a prepared candidate and reference share, in the unit of `size`.
    shared: Callable[[Any, Any], float]
    size: Callable[[Any], int] = len

    def compare(self, candidate: Any, reference: Any) -> tuple[float, float, float]:
        shared = self.shared(candidate, reference)
        return with_f1(shared / max(self.size(candidate), 1), shared / max(self.size(reference), 1))


def variant(name: str) -> Variant:
    if name == "L":
        return Variant(list, _lcs_length)
    if name == "W":
        return Variant(list, _weighted_lcs_length)
    if re.fullmatch("[1-9]", name):
        return Variant(partial(_ngrams, int(name)), _clipped_overlap, Counter.total)
    if found := re.fullmatch("S(U?)([0-9]{0,2})", name):
        skip = int(found[2]) if found[2] else None
        return Variant(
            partial(_skip_bigrams, skip, bool(found[1])), _clipped_overlap, Counter.total
        )
    raise InputError(
        f"There is no ROUGE {quoted(name)}. Choose from 1 to 9, L, W, S and SU; the last two may "
        "have the most words to skip, as in SU4."
    )


def score(
    candidates: Sequence[str],
    references: References,
    feedback: ProgressReporter,
    model: str | None = None,
    variants: Sequence[str] = USUAL,
) -> list[CandidateScores]:
    """With several references, the one with the best F1 gives all three figures."""
    by_name = {name: variant(name) for name in variants}
    scores = {name: np.full((len(candidates), 3), np.nan) for name in by_name}
    for texts, rows in by_references(references, "ROUGE", feedback):
        reference_words, candidate_words = (
            [words(x) for x in texts],
            [words(candidates[row]) for row in rows],
        )
        for name, rouge in by_name.items():
            prepared = [rouge.prepare(x) for x in reference_words]
            scores[name][rows] = [
                max((rouge.compare(own, x) for x in prepared), key=lambda x: x[2])
                for own in map(rouge.prepare, candidate_words)
            ]
    scored = []
    for name, values in scores.items():
        settings = {**SETTINGS, **({"weight": WEIGHT} if name == "W" else {})}
        scored += precision_recall_f1(f"rouge{name}", f"ROUGE-{name}", values, settings, (0, 1))
    return scored


def _ngrams(n: int, text: Words) -> Bag:
    return Counter(zip(*(text[at:] for at in range(n)), strict=False))


def _skip_bigrams(most: int | None, unigrams: bool, text: Words) -> Bag:
    """Pairs of words in their order, with at most `most` words between them."""
    bag: Bag = Counter(text if unigrams else ())
    for step in range(1, len(text) if most is None else most + 2):
        bag.update(zip(text, text[step:], strict=False))
    return bag


def _clipped_overlap(one: Bag, other: Bag) -> int:
    return sum(min(one[x], other[x]) for x in one.keys() & other.keys())


def _lcs_length(candidate: Words, reference: Words) -> int:
    """Finds the longest common subsequence's length, with each table row as an integer's bits."""
    places: dict[str, int] = {}
    for at, word in enumerate(reference):
        places[word] = places.get(word, 0) | 1 << at
    row = full = (1 << len(reference)) - 1
    for word in candidate:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(reference) - row.bit_count()


def _weighted_lcs_length(candidate: Words, reference: Words) -> float:
    """Lin's weighted subsequence, in which a run of k words counts k ** WEIGHT, as a length."""
    common = {*candidate} & {*reference}
    columns = _squeezed(candidate, common)
    above, runs = [0.0] * (len(columns) + 1), dict[int, int]()
    for word in _squeezed(reference, common):
        row, ending, best = [0.0], {}, 0.0
        for at, other in enumerate(columns):
            if word == other and word:
                run = ending[at] = runs.get(at - 1, 0) + 1
                best = above[at] + run**WEIGHT - (run - 1) ** WEIGHT
            elif above[at + 1] > best:
                best = above[at + 1]
            row.append(best)
        above, runs = row, ending
    return min(float(above[-1] ** (1 / WEIGHT)), len(candidate), len(reference))


def _squeezed(text: Words, common: set[str]) -> list[str]:
    """Replaces each stretch of unmatched words by one blank, as such words only break a run."""
    return [x for kept, own in groupby(text, common.__contains__) for x in (own if kept else [""])]
