"""Scores a system's answers as a ranked list (ProtoQA; Boratko et al., 2020).

Answers are matched one-to-one to clusters for the largest total of the clusters' counts, which is
divided by the best total that any list could reach. Max Answers@k keeps the first k answers, and
Max Incorrect@k those before the k-th that fits no cluster.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from manyvoices.scoring.commonsense.comparisons import SystemComparison, SystemScore
from manyvoices.scoring.commonsense.leave_one_out import QuestionScore
from manyvoices.scoring.commonsense.questions import Prediction, Predictions, Question
from manyvoices.stats.arrays import Floats
from manyvoices.text.strings import fold

# The values of k that ProtoQA reports.
ANSWERS, INCORRECT = (1, 3, 5, 10), (1, 3, 5)
MOST = 10_000

# For each answer in rank order and each cluster: whether the answer fits it.
Fits = NDArray[np.bool_]


@dataclass(frozen=True)
class RankLimits:
    """The values of k that are wanted."""

    answers: Sequence[int] = ()
    incorrect: Sequence[int] = ()


@dataclass(frozen=True)
class _Coverage:
    """For each cluster, whether the list covers it, and whether the best list would."""

    covered: Floats
    attainable: Floats

    def share(self, sizes: Sequence[int]) -> float:
        return float(self.covered @ sizes / (self.attainable @ sizes))


def max_answers(fits: Fits, sizes: Sequence[int], k: int) -> float:
    return _first_answers(fits, sizes, k).share(sizes)


def max_incorrect(fits: Fits, sizes: Sequence[int], k: int) -> float:
    return _until_incorrect(fits, sizes, k).share(sizes)


def ranked_measures(
    questions: Sequence[Question], given: Predictions, score: SystemScore, limits: RankLimits
) -> dict[str, dict[str, list[QuestionScore]]]:
    """Returns, by measure and then question, a score for each of the question's clusterings."""
    wanted = {f"max_answers@{k}": (_first_answers, k) for k in sorted(limits.answers)}
    wanted |= {f"max_incorrect@{k}": (_until_incorrect, k) for k in sorted(limits.incorrect)}
    scores: dict[str, dict[str, list[QuestionScore]]] = {name: {} for name in wanted}
    for question in (x for x in questions if wanted and x.id in score.comparisons):
        order = _ranking(given[question.id])
        for comparison in score.comparisons[question.id]:
            for name, (coverage, k) in wanted.items() if any(comparison.people) else ():
                own = comparison.scored(partial(_score, coverage, k, order))
                scores[name].setdefault(question.id, []).append(own)
    return scores


def _score(
    measure: Callable[[Fits, Sequence[int], int], _Coverage],
    k: int,
    order: Sequence[str],
    comparison: SystemComparison,
) -> QuestionScore:
    """Assumes that leaving out one respondent changes neither the covered nor largest clusters."""
    sizes = comparison.people[:-1]
    coverage = measure(_fits(order, comparison), sizes, k)
    covered, attainable = (
        x @ sizes - comparison.answers @ np.append(x, 0)
        for x in (coverage.covered, coverage.attainable)
    )
    without = covered / np.where(attainable > 0, attainable, np.nan)
    return QuestionScore(comparison.clustering, coverage.share(sizes), without)


def _first_answers(fits: Fits, sizes: Sequence[int], k: int) -> _Coverage:
    largest = np.zeros(len(sizes))
    largest[np.argsort(sizes, kind="stable")[-k:]] = 1
    return _Coverage(_covered(fits[:k], sizes), largest)


def _until_incorrect(fits: Fits, sizes: Sequence[int], k: int) -> _Coverage:
    return _Coverage(_covered(fits[np.cumsum(~fits.any(axis=1)) < k], sizes), np.ones(len(sizes)))


def _ranking(given: Sequence[Prediction]) -> list[str]:
    """Sorts the distinct answers by count, keeping the given order where counts are equal."""
    counts: defaultdict[str, float] = defaultdict(int)
    for prediction in given:
        counts[fold(prediction.answer)] += prediction.count
    # The shares of a count that a tie has split need not add up exactly.
    return sorted(counts, key=lambda text: -round(counts[text], 6))


def _fits(order: Sequence[str], comparison: SystemComparison) -> Fits:
    rows = {text: number for number, text in enumerate(order)}
    columns = {key: number for number, key in enumerate(comparison.clustering.keys)}
    fits = np.zeros((len(rows), len(columns)), bool)
    for prediction in comparison.matched:
        if prediction.cluster in columns:
            fits[rows[fold(prediction.answer)], columns[prediction.cluster]] = True
    return fits


def _covered(fits: Fits, sizes: Sequence[int]) -> Floats:
    """Marks the clusters that get an answer in the matching with the largest total."""
    from scipy.optimize import linear_sum_assignment

    # An answer that fits one cluster simply covers it, so only ties are left to be assigned.
    choices = fits.sum(axis=1)
    covered = fits[choices == 1].any(axis=0)
    tied = fits[choices > 1] & ~covered
    rows, columns = linear_sum_assignment(tied * np.array(sizes), maximize=True)
    covered[columns[tied[rows, columns]]] = True
    return np.asarray(covered, dtype=float)
