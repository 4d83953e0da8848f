"""Scores systems by KL divergence, beside the uniform baseline and the sampling ceiling."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from analysis.distributions.matching import Matcher, Method
from analysis.results import Resampling, Result, mean_result
from analysis.stats.divergence import kl, sampling_kl, uniform_kl
from annotation.commonsense.questions import (
    WRONG,
    Clustering,
    Prediction,
    Predictions,
    Question,
    is_matched,
)
from annotation.embeddings import ModelUnavailable
from projects.errors import listed
from projects.feedback import Feedback
from projects.text import counted

Settings = dict[str, object]


@dataclass(frozen=True)
class Comparison:
    """One system against one clustering of one question."""

    clustering: Clustering
    matched: Sequence[Prediction]
    # By cluster, and last `wrong`.
    counts: Sequence[float]
    kl: float
    ceiling: float


@dataclass
class SystemScore:
    name: str
    method: Method
    # By question id. Empty when the system could not be scored, and then the reason says why.
    comparisons: dict[str, list[Comparison]] = field(default_factory=dict)
    reason: str = "The system has no predictions for any clustered question."


@dataclass(frozen=True)
class Scores:
    # The questions that have clusters, automatic ones included.
    questions: Sequence[Question]
    systems: Sequence[SystemScore]
    results: Sequence[Result]


def score_distributions(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    matcher: Matcher | None = None,
    resampling: Resampling | None = None,
    feedback: Feedback | None = None,
) -> Scores:
    """Scores against each of a question's clusterings, averages those, then averages questions.

    When no question has clusters, they are made automatically.
    """
    matcher, resampling = matcher or Matcher(), resampling or Resampling()
    feedback = feedback or Feedback()
    settings: Settings = {}
    missing = "No question has clustered answers yet."
    answered = [question for question in questions if question.raw]
    if systems and answered and not any(question.clusterings for question in questions):
        try:
            questions = _cluster(questions, matcher, feedback)
            settings |= {"model": matcher.embedder().name, "cut": matcher.cut}
            systems = {name: _unmatched(name, x, feedback) for name, x in systems.items()}
        except ModelUnavailable as error:
            feedback.note(missing := str(error))

    usable = _usable(questions, feedback)
    kinds = sorted({x.automatic for question in usable for x in question.clusterings})
    settings = {
        "clusters": "+".join("automatic" if x else "people" for x in kinds) or "none"
    } | settings

    scores = [SystemScore(name, matcher.method(usable, given)) for name, given in systems.items()]
    _compare_all(usable, systems, scores, matcher, resampling.seed, feedback)
    results = []
    for score in scores:
        own = settings | {"matches": score.method}
        if score.method == "automatic" and score.comparisons:
            own |= {"model": matcher.embedder().name, "threshold": matcher.threshold}
        found, reason = score.comparisons.items(), score.reason if usable else missing
        values = {key: fmean(x.kl for x in each) for key, each in found}
        ceilings = {key: fmean(x.ceiling for x in each) for key, each in found}
        results.append(mean_result("kl", score.name, values, own, resampling, reason))
        results.append(mean_result("kl_ceiling", score.name, ceilings, own, resampling, reason))

    scored = {key for score in scores for key in score.comparisons}
    baselines = {
        question.id: fmean(
            uniform_kl([*question.counts(x), 0], not x.automatic) for x in question.clusterings
        )
        for question in usable
        if question.id in scored or not scored
    }
    results.append(mean_result("kl_baseline", None, baselines, settings, resampling, missing))
    _note_gaps(questions, usable, systems, scores, feedback)
    return Scores(usable, scores, results)


def _cluster(questions: Sequence[Question], matcher: Matcher, feedback: Feedback) -> list[Question]:
    clustered = []
    for done, question in enumerate(questions):
        feedback.progress("Clustering answers", done, len(questions))
        clustered.append(replace(question, clusterings=[matcher.cluster(question)]))
    return clustered


def _unmatched(name: str, given: Predictions, feedback: Feedback) -> Predictions:
    if is_matched(given):
        feedback.note(f"{name}: its cluster column is not used, as the reference has no clusters.")
    return {key: [replace(x, cluster=None) for x in each] for key, each in given.items()}


def _usable(questions: Sequence[Question], feedback: Feedback) -> list[Question]:
    kept = [replace(q, clusterings=[x for x in q.clusterings if x.placement]) for q in questions]
    usable = [question for question in kept if question.clusterings]
    if usable and (bare := [question.id for question in kept if not question.clusterings]):
        feedback.note(f"Left out for lack of clusters: {_questions(bare)}.")
    return usable


def _compare_all(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    scores: Sequence[SystemScore],
    matcher: Matcher,
    seed: int,
    feedback: Feedback,
) -> None:
    if any(score.method == "automatic" for score in scores):
        try:
            matcher.embedder()
        except ModelUnavailable as error:
            feedback.note(str(error))
            for score in scores:
                score.reason = str(error) if score.method == "automatic" else score.reason
            scores = [score for score in scores if score.method != "automatic"]

    # Question by question, so that its answers are embedded once for all systems.
    for done, question in enumerate(questions):
        feedback.progress("Scoring", done, len(questions))
        for score in scores:
            given = systems[score.name].get(question.id, [])
            if given and (clusterings := _fitting(question, given)):
                score.comparisons[question.id] = [
                    _compare(question, x, matcher.match(question, x, given, score.method), seed)
                    for x in clusterings
                ]


def _fitting(question: Question, given: Sequence[Prediction]) -> Sequence[Clustering]:
    """A matching that came with the predictions is to one clustering: the first with its keys."""
    named = {each.cluster for each in given if each.cluster}
    if not named:
        return question.clusterings
    return [x for x in question.clusterings if named <= {*x.keys, WRONG}][:1]


def _compare(
    question: Question, clustering: Clustering, matched: Sequence[Prediction], seed: int
) -> Comparison:
    people, smooth = [*question.counts(clustering), 0], not clustering.automatic
    counts = [
        sum(x.count for x in matched if x.cluster == key) for key in [*clustering.keys, WRONG]
    ]
    # Seeded by question, so that no ceiling depends on which others are scored.
    random = np.random.default_rng([seed, zlib.crc32(question.id.encode())])
    ceiling = sampling_kl(people, max(1, round(sum(counts))), random, smooth)
    return Comparison(clustering, matched, counts, kl(people, counts, smooth), ceiling)


def _note_gaps(
    questions: Sequence[Question],
    usable: Sequence[Question],
    systems: Mapping[str, Predictions],
    scores: Sequence[SystemScore],
    feedback: Feedback,
) -> None:
    sizes, known = {}, {question.id for question in questions}
    for score in scores:
        if unknown := [key for key in systems[score.name] if key not in known]:
            feedback.note(
                f"{score.name}: not in the reference, so left out: {_questions(unknown)}."
            )
        if score.comparisons:
            sizes[score.name] = fmean(sum(x[0].counts) for x in score.comparisons.values())
            if absent := [x.id for x in usable if x.id not in score.comparisons]:
                feedback.note(f"{score.name}: no predictions, so left out: {_questions(absent)}.")
    if len({round(size, 1) for size in sizes.values()}) > 1:
        each = ", ".join(f"{name} {size:,.1f}" for name, size in sizes.items())
        feedback.note(
            f"The systems gave different numbers of answers a question ({each}). KL depends on "
            "that number, so compare each system with its own ceiling."
        )


def _questions(ids: Sequence[str]) -> str:
    return f"{counted(len(ids), 'question')} ({listed(ids, 5)})"
