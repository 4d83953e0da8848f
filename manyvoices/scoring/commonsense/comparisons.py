"""Compares each system with each clustering of each question."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.leave_one_out import QuestionScore, answers_by_respondent
from manyvoices.scoring.commonsense.matching import Matcher, MatchMethod
from manyvoices.scoring.commonsense.questions import (
    WRONG,
    Clustering,
    Prediction,
    Predictions,
    Question,
)
from manyvoices.stats.divergence import kl, sampling_kl
from manyvoices.text.embeddings import ModelUnavailable
from manyvoices.text.strings import fold


@dataclass(frozen=True)
class SystemComparison:
    """One system against one clustering of one question."""

    clustering: Clustering
    matched: Sequence[Prediction]
    # The system's counts by cluster, with `wrong` last.
    counts: Sequence[float]
    kl: float
    ceiling: float
    # People's counts by category: in all, and for each known respondent.
    people: Sequence[int]
    answers: sparse.csr_array
    # The matches without each annotator who made some. None if they would be incomplete.
    without_matcher: Mapping[str, Sequence[Prediction] | None]

    def scored(self, scorer: Callable[["SystemComparison"], QuestionScore]) -> QuestionScore:
        without = {
            name: None
            if matched is None
            else scorer(
                replace(self, matched=matched, counts=_counts(self.clustering, matched))
            ).value
            for name, matched in self.without_matcher.items()
        }
        return replace(scorer(self), without_matcher=without)


@dataclass
class SystemScore:
    name: str
    method: MatchMethod
    # By question id. Empty when the system could not be scored, and then the reason says why.
    comparisons: dict[str, list[SystemComparison]] = field(default_factory=dict)
    reason: str = "The system has no predictions for any clustered question."


def compare_systems(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    matcher: Matcher,
    seed: int,
    feedback: ProgressReporter,
) -> list[SystemScore]:
    scores = [SystemScore(name, matcher.method(questions, x)) for name, x in systems.items()]
    scorable = scores
    if automatic := [score for score in scores if score.method == "automatic"]:
        try:
            matcher.embedder()
        except ModelUnavailable as error:
            feedback.note(str(error))
            for score in automatic:
                score.reason = str(error)
            scorable = [score for score in scores if score not in automatic]

    # Going question by question embeds each one's answers once for all systems.
    for done, question in enumerate(questions):
        feedback.progress("Scoring", done, len(questions))
        for score in scorable:
            given = systems[score.name].get(question.id, [])
            if given and (clusterings := applicable_clusterings(question, given)):
                score.comparisons[question.id] = [
                    _compare(question, x, given, matcher, score.method, seed) for x in clusterings
                ]
    return scores


def applicable_clusterings(question: Question, given: Sequence[Prediction]) -> Sequence[Clustering]:
    """Returns all clusterings or, if the predictions name their clusters, the best-fitting one."""
    named = {each.cluster for each in given if each.cluster}
    if not named:
        return question.clusterings
    possible = [x for x in question.clusterings if named <= {*x.keys, WRONG}]
    return sorted(possible, key=lambda clustering: sum(contradictions(clustering, given)))[:1]


def contradictions(clustering: Clustering, matched: Sequence[Prediction]) -> list[bool]:
    """Says, for each prediction that equals a clustered answer, if it was matched elsewhere."""
    homes = [(clustering.placement.get(fold(each.answer)), each.cluster) for each in matched]
    return [home != cluster for home, cluster in homes if home]


def _counts(clustering: Clustering, matched: Sequence[Prediction]) -> list[float]:
    totals: defaultdict[str | None, float] = defaultdict(int)
    for prediction in matched:
        totals[prediction.cluster] += prediction.count
    return [totals[key] for key in [*clustering.keys, WRONG]]


def _compare(
    question: Question,
    clustering: Clustering,
    given: Sequence[Prediction],
    matcher: Matcher,
    how: MatchMethod,
    seed: int,
) -> SystemComparison:
    people, smooth = [*question.counts(clustering), 0], not clustering.automatic
    matched = matcher.match(question, clustering, given, how)
    without = matcher.match_without_each(question, clustering, given) if how == "people" else {}
    counts = _counts(clustering, matched)
    # Seeding by question keeps a ceiling independent of which other questions are scored.
    random = np.random.default_rng([seed, zlib.crc32(question.id.encode())])
    ceiling = sampling_kl(people, max(1, round(sum(counts))), random, smooth)
    value, answers = kl(people, counts, smooth), answers_by_respondent(question, clustering)
    return SystemComparison(clustering, matched, counts, value, ceiling, people, answers, without)
