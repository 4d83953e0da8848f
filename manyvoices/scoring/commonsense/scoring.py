"""Scores systems by KL divergence (Cheng et al., 2024), beside a baseline and a ceiling."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from manyvoices.errors import listed
from manyvoices.inference.common_items import CommonItems, common_items
from manyvoices.inference.divergence_ranking import (
    BASELINE,
    RESCALED_TOTAL,
    DivergenceRanking,
    rescaled,
)
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, mean_result
from manyvoices.scoring.commonsense.comparisons import (
    SystemComparison,
    SystemScore,
    compare_systems,
    contradictions,
)
from manyvoices.scoring.commonsense.leave_one_out import (
    QuestionScore,
    answers_by_respondent,
    divergence,
    means_and_left_out,
)
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.questions import (
    Predictions,
    Question,
    cluster_origin,
    is_matched,
)
from manyvoices.scoring.commonsense.ranked import RankLimits, ranked_measures
from manyvoices.stats.statistic import NOT_NEGATIVE, SHARE
from manyvoices.text.embeddings import ModelUnavailable
from manyvoices.text.strings import counted

SignatureSettings = dict[str, object]
# For each question, a score against each of its clusterings.
ByQuestion = Mapping[str, Sequence[QuestionScore]]
FILL_GAPS = "Add the missing predictions to compare them on every question."


@dataclass(frozen=True)
class DistributionScores:
    # The questions that have clusters, automatic ones included.
    questions: Sequence[Question]
    systems: Sequence[SystemScore]
    results: Sequence[Result]
    common: CommonItems


def score_distributions(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    matcher: Matcher | None = None,
    resampling: Resampling | None = None,
    feedback: ProgressReporter | None = None,
    limits: RankLimits | None = None,
) -> DistributionScores:
    """Scores against each of a question's clusterings, averages those, then averages questions.

    Systems are scored on the questions that they all have, as `common_items` decides.
    When no question has clusters, or the matcher names a clustering, they are made automatically.
    """
    matcher, resampling = matcher or Matcher(), resampling or Resampling()
    matcher, feedback = matcher_for_language(matcher, questions), feedback or ProgressReporter()
    settings: SignatureSettings = {}
    missing = "No question has clustered answers yet."
    answered = [question for question in questions if question.raw]
    if matcher.clustering:
        questions = [replace(question, clusterings=()) for question in questions]
    if matcher.clustering or matcher.matching:
        why = "automatic " + ("clusters were" if matcher.clustering else "matching was")
        systems = _unmatched(systems, f"{why} asked for", feedback)
    if systems and answered and not any(question.clusterings for question in questions):
        try:
            questions = _cluster(questions, matcher, feedback)
            settings |= matcher.cluster_settings()
            systems = _unmatched(systems, "the reference has no clusters", feedback)
        except ModelUnavailable as error:
            feedback.note(missing := str(error))

    usable = _usable(questions, feedback)
    settings = {"clusters": cluster_origin(usable), **settings}

    scores = compare_systems(usable, systems, matcher, resampling.seed, feedback)
    common = common_items({score.name: score.comparisons for score in scores}, "question")
    ranking = DivergenceRanking.of(
        {score.name: _numbers_of_answers(usable, score) for score in scores}
    )

    def mean(
        measure: str, subject: str | None, found: ByQuestion, own: SignatureSettings, reason: str
    ) -> Result:
        parts, left_out = means_and_left_out(usable, found)
        bounds = SHARE if "@" in measure else NOT_NEGATIVE
        own = own | ({"total": RESCALED_TOTAL} if measure == "kl_rescaled" else {})
        return mean_result(measure, subject, parts, own, resampling, reason, bounds, left_out)

    results = []
    for score in scores:
        own = settings | {"matches": score.method}
        if score.comparisons:
            own |= matcher.match_settings(score.method)
        reason = score.reason if usable else missing
        measures = {
            measure: {
                key: [x.scored(scorer) for x in each] for key, each in score.comparisons.items()
            }
            for measure, scorer in _DIVERGENCES.items()
        }
        measures |= ranked_measures(usable, systems[score.name], score, limits or RankLimits())
        means = [mean(name, score.name, found, own, reason) for name, found in measures.items()]
        # Only the paired tests still need a value for each annotator.
        results += [
            ranking.stamped(x if x.measure == ranking.measure else replace(x, left_out={}))
            for x in common.means(means, resampling)
        ]
    uniform = {x.id: _uniform(x) for x in usable if x.id in common.items or not common.covered}
    baseline = mean("kl_baseline", None, uniform, settings, missing).stamped(common.stamp)
    results += [baseline, *_paired_tests(results, baseline, ranking, resampling)]
    ranking.note(feedback, "answers to a question")
    _note_gaps(questions, systems, scores, feedback)
    common.note(feedback, FILL_GAPS)
    if common.covered and (absent := [x.id for x in usable if x.id not in common.all_items]):
        feedback.note(f"No system has predictions, so left out: {_questions(absent)}.")
    return DistributionScores(usable, scores, results, common)


_DIVERGENCES: dict[str, Callable[[SystemComparison], QuestionScore]] = {
    "kl": lambda x: divergence(x.clustering, x.people, x.counts, x.answers),
    "kl_rescaled": lambda x: divergence(x.clustering, x.people, rescaled(x.counts), x.answers),
    "kl_ceiling": lambda x: QuestionScore(x.clustering, x.ceiling),
}


def _uniform(question: Question) -> list[QuestionScore]:
    scores = []
    for clustering in question.clusterings:
        people = [*question.counts(clustering), 0]
        answers = answers_by_respondent(question, clustering)
        scores.append(divergence(clustering, people, [0] * len(people), answers))
    return scores


def _numbers_of_answers(questions: Sequence[Question], score: SystemScore) -> list[float]:
    comparisons = score.comparisons
    return [sum(comparisons[x.id][0].counts) if x.id in comparisons else 0 for x in questions]


def _paired_tests(
    results: Sequence[Result], baseline: Result, ranking: DivergenceRanking, resampling: Resampling
) -> list[Result]:
    """Tests the ranked systems against each other and against the baseline."""
    ranked = [
        x
        for x in results
        if x.measure == ranking.measure
        and x.value is not None
        and x.subject not in ranking.unranked
    ]
    pairs = paired_comparisons([*ranked, replace(baseline, subject=BASELINE)], resampling)
    return [result for pair in pairs for result in pair.results]


def _cluster(
    questions: Sequence[Question], matcher: Matcher, feedback: ProgressReporter
) -> list[Question]:
    clustered = []
    for done, question in enumerate(questions):
        feedback.progress("Clustering answers", done, len(questions))
        clustered.append(replace(question, clusterings=[matcher.cluster(question)]))
    return clustered


def _unmatched(
    systems: Mapping[str, Predictions], why: str, feedback: ProgressReporter
) -> dict[str, Predictions]:
    for name in (name for name, given in systems.items() if is_matched(given)):
        feedback.note(f"{name}: its cluster column is not used, as {why}.")
    return {
        name: {key: [replace(x, cluster=None) for x in each] for key, each in given.items()}
        for name, given in systems.items()
    }


def _usable(questions: Sequence[Question], feedback: ProgressReporter) -> list[Question]:
    kept = [replace(q, clusterings=[x for x in q.clusterings if x.placement]) for q in questions]
    usable = [question for question in kept if question.clusterings]
    if usable and (bare := [question.id for question in kept if not question.clusterings]):
        feedback.note(f"Left out for lack of clusters: {_questions(bare)}.")
    return usable


def _note_gaps(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    scores: Sequence[SystemScore],
    feedback: ProgressReporter,
) -> None:
    known = {question.id for question in questions}
    for score in scores:
        if unknown := [key for key in systems[score.name] if key not in known]:
            feedback.note(
                f"{score.name}: not in the reference, so left out: {_questions(unknown)}."
            )
        firsts = [each[0] for each in score.comparisons.values()]
        checks = [odd for x in firsts for odd in contradictions(x.clustering, x.matched)]
        if sum(checks) > len(checks) / 10:
            feedback.note(
                f"{score.name}: of {counted(len(checks), 'answer')} that people gave too, its "
                f"cluster column puts {sum(checks)} in another cluster than the reference does. "
                "Was it matched to other clusters?"
            )


def _questions(ids: Sequence[str]) -> str:
    return f"{counted(len(ids), 'question')} ({listed(ids, 5)})"
