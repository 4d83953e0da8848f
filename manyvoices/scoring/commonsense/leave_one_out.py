"""Each question's score without each annotator, for the jackknife over annotators.

The annotators of a question are those who answered it, clustered it, or matched answers to it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import xlogy

from manyvoices.results import LeftOut
from manyvoices.scoring.commonsense.questions import UNKNOWN_AUTHOR, Clustering, Question
from manyvoices.stats.arrays import Floats
from manyvoices.stats.divergence import kl, kl_by_row
from manyvoices.text.strings import fold

# Bounds the memory of one block of respondents.
_CELLS = 500_000


@dataclass(frozen=True)
class QuestionScore:
    """A score against one clustering of one question."""

    clustering: Clustering
    value: float
    # The score without each of the question's `respondents`, in their order. NaN if there is none.
    without_respondent: Floats | None = None
    # The score without each annotator who matched answers. None if there is none.
    without_matcher: Mapping[str, float | None] = field(default_factory=dict)

    def less(self, other: "QuestionScore") -> "QuestionScore":
        """Subtracts another score against the same clustering."""
        ours, theirs = self.without_respondent, other.without_respondent
        matchers = {
            name: None
            if value is None or (base := other.without_matcher[name]) is None
            else value - base
            for name, value in self.without_matcher.items()
        }
        respondents = None if ours is None or theirs is None else ours - theirs
        return QuestionScore(self.clustering, self.value - other.value, respondents, matchers)


def answers_by_respondent(question: Question, clustering: Clustering) -> sparse.csr_array:
    """Returns the counts as respondents × categories, the last of which is `wrong`."""
    columns = {key: number for number, key in enumerate(clustering.keys)}
    cells = [
        (row, columns[home])
        for row, texts in enumerate(question.respondents.values())
        for text in texts
        if (home := clustering.placement.get(fold(text)))
    ]
    places = np.array(cells, dtype=int).reshape(-1, 2).T
    shape = (len(question.respondents), len(columns) + 1)
    return sparse.csr_array((np.ones(len(cells)), tuple(places)), shape)


def divergence(
    clustering: Clustering, people: ArrayLike, system: ArrayLike, answers: sparse.csr_array
) -> QuestionScore:
    smooth, without = not clustering.automatic, np.full(answers.shape[0], np.nan)
    for rows, counts in _counts_without_each(people, answers):
        without[rows] = kl_by_row(counts, system, smooth)
    return QuestionScore(clustering, kl(people, system, smooth), without)


def divergences_without_each(question: Question, clustering: Clustering, systems: Floats) -> Floats:
    """Returns respondents × systems: the KL without that respondent, or NaN if nobody is left."""
    people, answers = [*question.counts(clustering), 0], answers_by_respondent(question, clustering)
    log_q = np.log((systems + 1) / (systems + 1).sum(axis=1, keepdims=True))
    without = np.full((answers.shape[0], len(systems)), np.nan)
    for rows, counts in _counts_without_each(people, answers):
        p = counts + (not clustering.automatic)
        p /= p.sum(axis=1, keepdims=True)
        without[rows] = xlogy(p, p).sum(axis=1, keepdims=True) - p @ log_q.T
    return without


def _counts_without_each(
    people: ArrayLike, answers: sparse.csr_array
) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """Yields blocks of respondents, with people's counts without each of them.

    The others' answers are scaled up to the whole, or smoothing would hide the change.
    """
    counts, respondents = np.asarray(people, float), answers.shape[0]
    step = max(_CELLS // len(counts), 1)
    for start in range(0, respondents, step):
        block = answers if step >= respondents else answers[start : start + step]
        others = counts - block.toarray()
        totals = others.sum(axis=1, keepdims=True)
        rows = np.flatnonzero(totals)
        yield start + rows, others[rows] * counts.sum() / totals[rows]


def means_and_left_out(
    questions: Sequence[Question], scores: Mapping[str, Sequence[QuestionScore]]
) -> tuple[dict[str, float], LeftOut]:
    """Returns each question's mean over its clusterings, and that mean without each annotator."""
    means = {key: fmean(x.value for x in own) for key, own in scores.items()}
    left_out: dict[tuple[str, str], float | None] = {}
    for question in (x for x in questions if x.id in scores):
        own, mean = scores[question.id], means[question.id]
        for name, value in _without_respondents(question, own, mean).items():
            left_out[question.id, name] = value
        for name, value in _without_coders(own).items():
            # Somebody who also answered the question has both effects.
            answered = left_out.get((question.id, name), mean)
            left_out[question.id, name] = (
                None if value is None or answered is None else value + answered - mean
            )
    # Somebody without whom no question has a score cannot be treated as one of a sample.
    lost: defaultdict[str, int] = defaultdict(int)
    for (_, name), value in left_out.items():
        lost[name] += value is None
    return means, {key: x for key, x in left_out.items() if lost[key[1]] < len(means)}


def clusterer_of(clustering: Clustering) -> str | None:
    known = not clustering.automatic and clustering.author not in ("", UNKNOWN_AUTHOR)
    return clustering.author if known else None


def _without_respondents(
    question: Question, scores: Sequence[QuestionScore], mean: float
) -> dict[str, float | None]:
    known = [x.without_respondent for x in scores if x.without_respondent is not None]
    if not known or not question.respondents:
        return {}
    values = np.mean(known, axis=0)
    # Any smaller sample shifts a divergence. As in a jackknife, only the spread about that counts.
    if (defined := np.isfinite(values)).any():
        values += mean - values[defined].mean()
    rows = zip(question.respondents, values.tolist(), defined, strict=True)
    return {name: value if has_score else None for name, value, has_score in rows}


def _without_matchers(score: QuestionScore) -> Mapping[str, float | None]:
    """Any smaller majority shifts a score. As in a jackknife, only the spread about that counts."""
    defined = {name: x for name, x in score.without_matcher.items() if x is not None}
    if len(defined) < 2:
        return score.without_matcher
    shift = score.value - fmean(defined.values())
    return {**score.without_matcher, **{name: x + shift for name, x in defined.items()}}


def _without_coders(scores: Sequence[QuestionScore]) -> dict[str, float | None]:
    """Returns the mean score without each person who clustered or matched."""
    names = {name for x in scores for name in [clusterer_of(x.clustering), *x.without_matcher]}
    means, matchers = {}, [(x, _without_matchers(x)) for x in scores]
    for name in filter(None, names):
        values = [
            own.get(name, x.value) for x, own in matchers if clusterer_of(x.clustering) != name
        ]
        defined = [value for value in values if value is not None]
        means[name] = fmean(defined) if defined else None
    return means
