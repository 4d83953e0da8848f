"""Scores a system's answers as a ranked list (ProtoQA; Boratko et al., 2020).

Answers are matched one-to-one to clusters for the largest total of the clusters' counts, which is
divided by the best total that any list could reach. Max Answers@k keeps the first k answers, and
Max Incorrect@k those before the k-th that fits no cluster.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from analysis.distributions.comparisons import Comparison, SystemScore
from annotation.commonsense.questions import Prediction, Predictions, Question
from projects.text import fold

# The values of k that ProtoQA reports.
ANSWERS, INCORRECT = (1, 3, 5, 10), (1, 3, 5)
MOST = 10_000

# For each answer in rank order and each cluster: whether the answer fits it.
Fits = NDArray[np.bool_]


@dataclass(frozen=True)
class Limits:
    """The values of k that are wanted."""

    answers: Sequence[int] = ()
    incorrect: Sequence[int] = ()


def max_answers(fits: Fits, sizes: Sequence[int], k: int) -> float:
    return _total(fits[:k], sizes) / sum(sorted(sizes)[-k:])


def max_incorrect(fits: Fits, sizes: Sequence[int], k: int) -> float:
    return _total(fits[np.cumsum(~fits.any(axis=1)) < k], sizes) / sum(sizes)


def ranked_measures(
    questions: Sequence[Question], given: Predictions, score: SystemScore, limits: Limits
) -> dict[str, dict[str, float]]:
    """By measure, then question: the mean over the question's clusterings."""
    wanted = {f"max_answers@{k}": (max_answers, k) for k in sorted(limits.answers)}
    wanted |= {f"max_incorrect@{k}": (max_incorrect, k) for k in sorted(limits.incorrect)}
    found: dict[str, dict[str, float]] = {name: {} for name in wanted}
    for question in (x for x in questions if wanted and x.id in score.comparisons):
        order = _ranking(given[question.id])
        lists = [
            (_fits(order, x), question.counts(x.clustering)) for x in score.comparisons[question.id]
        ]
        for name, (measure, k) in wanted.items():
            if values := [measure(fits, sizes, k) for fits, sizes in lists if any(sizes)]:
                found[name][question.id] = fmean(values)
    return found


def _ranking(given: Sequence[Prediction]) -> list[str]:
    """The distinct answers by count, and in the order given where counts are equal."""
    counts: defaultdict[str, float] = defaultdict(int)
    for each in given:
        counts[fold(each.answer)] += each.count
    # The shares of a count that a tie has split need not add up exactly.
    return sorted(counts, key=lambda text: -round(counts[text], 6))


def _fits(order: Sequence[str], comparison: Comparison) -> Fits:
    matched = {(fold(x.answer), x.cluster) for x in comparison.matched}
    return np.array([[(x, key) in matched for key in comparison.clustering.keys] for x in order])


def _total(fits: Fits, sizes: Sequence[int]) -> float:
    from scipy.optimize import linear_sum_assignment

    rewards = fits * np.array(sizes)
    return float(rewards[linear_sum_assignment(rewards, maximize=True)].sum())
