"""How well each automatic pipeline tracks the score that people's clusters and matches give.

For each question, sets of answers are drawn and scored both ways, and the two series of KL are
correlated (Cheng et al., ACL 2024). All pipelines score the same sets.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyvoices.errors import InputError, listed
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, mean_result
from manyvoices.scoring.commonsense.agreement import shared_rand
from manyvoices.scoring.commonsense.answer_pool import SAMPLERS, AnswerPool
from manyvoices.scoring.commonsense.comparisons import applicable_clusterings
from manyvoices.scoring.commonsense.leave_one_out import (
    QuestionScore,
    divergences_without_each,
    means_and_left_out,
)
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS, METHODS, Matcher
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.questions import (
    WRONG,
    Clustering,
    Prediction,
    Predictions,
    Question,
)
from manyvoices.scoring.commonsense.scoring import ByQuestion
from manyvoices.scoring.commonsense.wordnet import WordNetUnavailable
from manyvoices.stats.arrays import Floats
from manyvoices.stats.divergence import kl_by_row
from manyvoices.stats.ranks import mid_ranks, spearman_by_row
from manyvoices.stats.sampling_error import Bounds
from manyvoices.stats.statistic import CORRELATION, SHARE
from manyvoices.text.embeddings import ModelUnavailable
from manyvoices.text.strings import counted, fold

SETS = 50
# In place of a clustering's name: people's own clusters, to see what the matching alone loses.
PEOPLE = "people"


@dataclass(frozen=True)
class Pipeline:
    clustering: str
    matching: str

    def __str__(self) -> str:
        return f"{self.clustering}+{self.matching}"


DEFAULT, EXACT = Pipeline("agglomerative", "embeddings"), Pipeline("exact", "exact")


def pipelines(
    clusterings: Sequence[str] | None = None, matchings: Sequence[str] | None = None
) -> list[Pipeline]:
    """Pairs each clustering with each matching, by default all, and adds exact matching last."""
    clusterings = clusterings or [*(x for x in CLUSTERINGS if x != "exact"), PEOPLE]
    chosen = [Pipeline(x, y) for x in clusterings for y in matchings or MATCHINGS]
    return [*dict.fromkeys(x for x in chosen if x != EXACT), EXACT]


def validate(
    questions: Sequence[Question],
    systems: Mapping[str, Predictions],
    wanted: Sequence[Pipeline],
    matcher: Matcher,
    resampling: Resampling,
    feedback: ProgressReporter,
    sets: int = SETS,
    around_pool: bool = False,
) -> list[Result]:
    """Scores the pipelines. Any whose model or WordNet is unavailable is left out, with a note.

    `around_pool` centres sets on the whole pool, people's answers included.
    """
    usable = _clustered_by_people(questions, feedback)
    matcher = matcher_for_language(matcher, usable)
    settings_by_pipeline = _available(wanted, matcher, feedback)
    # By measure and subject, then question: a score for each of its clusterers.
    scores: defaultdict[tuple[str, str], dict[str, list[QuestionScore]]] = defaultdict(dict)
    pooled: set[str] = set()
    for done, question in enumerate(usable):
        feedback.progress("Scoring sets of answers", done, len(usable))
        made = {
            x: matcher.cluster(question, x)
            for x in {x.clustering for x in settings_by_pipeline} - {PEOPLE}
        }
        for clustering in question.clusterings:
            matched = {
                name: own
                for name, given in systems.items()
                if (own := _by_people(question, clustering, given, matcher))
            }
            pooled.update(matched)
            # Seeding by question keeps a value independent of which other questions there are.
            random = np.random.default_rng([resampling.seed, zlib.crc32(question.id.encode())])
            rematched = _without_each_matcher(question, clustering, systems, matched, matcher)
            trial = _Trial(question, made | {PEOPLE: clustering}, matcher, rematched)
            predictions = [x for own in matched.values() for x in own]
            pool = AnswerPool.of(question, clustering, predictions, random, around_pool)
            for key, value in trial.run(pool, list(settings_by_pipeline), sets, random):
                scores[key].setdefault(question.id, []).append(value)

    if not pooled:
        feedback.note(
            "People have matched no system's answers, so the sets hold only people's own. Every "
            "matching finds those, so this tests the clusters alone."
        )
    elif unused := [name for name in systems if name not in pooled]:
        feedback.note(
            f"Left out for lack of people's matches on these questions: {listed(unused)}."
        )
    drawing = {"pool": "predictions+reference" if pooled else "reference", "sets": sets}
    drawing["centre"] = "predictions" if pooled and not around_pool else "pool"
    return list(_results(usable, scores, settings_by_pipeline, drawing, matcher, resampling))


@dataclass(frozen=True)
class _Trial:
    """One question, as one person clustered it."""

    question: Question
    clusterings: Mapping[str, Clustering]
    matcher: Matcher
    # The systems' answers as matched without each matcher. None if one then lacks a match.
    without_matcher: Mapping[str, Sequence[Prediction] | None]

    def run(
        self,
        pool: AnswerPool,
        wanted: Sequence[Pipeline],
        sets: int,
        random: np.random.Generator,
    ) -> Iterator[tuple[tuple[str, str], QuestionScore]]:
        theirs = self.clusterings[PEOPLE]
        drawn = {sampler: pool.draw(sampler, sets, random) for sampler in SAMPLERS}
        given = np.eye(len(pool.people))[pool.categories]
        truth = {sampler: kl_by_row(pool.people, x @ given) for sampler, x in drawn.items()}
        fewer = {
            sampler: divergences_without_each(self.question, theirs, x @ given)
            for sampler, x in drawn.items()
            if self.question.respondents
        }
        regiven = {
            name: None if own is None else _rematched(pool, theirs, own)
            for name, own in self.without_matcher.items()
        }
        for pipeline in wanted:
            clustering = self.clusterings[pipeline.clustering]
            shares = self._shares(pool.answers, pipeline)
            people = [*self.question.counts(clustering), 0]
            for sampler, counts in drawn.items():
                scores = kl_by_row(people, counts @ shares, not clustering.automatic)
                if (value := _spearman(truth[sampler], scores)) is None:
                    continue
                # The sets and the automatic clusters stay as they are when somebody is left out.
                respondents = None
                if self.question.respondents:
                    others = divergences_without_each(self.question, clustering, counts @ shares)
                    respondents = spearman_by_row(fewer[sampler], others)
                matchers = {
                    name: None
                    if x is None
                    else _spearman(kl_by_row(pool.people, counts @ x), scores)
                    for name, x in regiven.items()
                }
                score = QuestionScore(theirs, value, respondents, matchers)
                yield (f"spearman_{sampler}", str(pipeline)), score
            new = [bool(x) and x not in theirs.placement for x in pool.answers]
            if clustering is theirs and any(new):
                matchers = {
                    name: None if x is None else _accuracy(shares[new], x[new])
                    for name, x in regiven.items()
                }
                score = QuestionScore(theirs, _accuracy(shares[new], given[new]), None, matchers)
                yield ("match_accuracy", pipeline.matching), score
        for name, clustering in self.clusterings.items():
            value = shared_rand(self.question, theirs, clustering)
            if name != PEOPLE and value is not None:
                yield ("adjusted_rand", name), QuestionScore(theirs, value)

    def _shares(self, answers: Sequence[str], pipeline: Pipeline) -> Floats:
        """Returns answers × categories: the share of the answer that the pipeline puts there."""
        clustering, how = self.clusterings[pipeline.clustering], METHODS[pipeline.matching]
        rows = {text: n for n, text in enumerate(dict.fromkeys(answers))}
        columns = {key: n for n, key in enumerate([*clustering.keys, WRONG])}
        shares = np.zeros((len(rows), len(columns)))
        for prediction in self.matcher.match(
            self.question, clustering, [*map(Prediction, rows)], how
        ):
            shares[rows[prediction.answer], columns[prediction.cluster or WRONG]] = prediction.count
        return shares[[rows[text] for text in answers]]


def _accuracy(automatic: Floats, people: Floats) -> float:
    return float((automatic * people).sum(axis=1).mean())


def _without_each_matcher(
    question: Question,
    clustering: Clustering,
    systems: Mapping[str, Predictions],
    pooled: Iterable[str],
    matcher: Matcher,
) -> dict[str, list[Prediction] | None]:
    """Nobody is known to have made the matches that come in a cluster column."""
    given = [x for name in pooled for x in systems[name][question.id] if not x.cluster]
    return matcher.match_without_each(question, clustering, given) if given else {}


def _rematched(pool: AnswerPool, clustering: Clustering, matched: Sequence[Prediction]) -> Floats:
    """Returns the pool's entries × categories: the share that these matches put there."""
    columns = {key: n for n, key in enumerate([*clustering.keys, WRONG])}
    homes: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(columns)))
    for prediction in matched:
        homes[fold(prediction.answer)][columns[prediction.cluster or WRONG]] += prediction.count
    shares = np.eye(len(columns))[pool.categories]
    for row, answer in enumerate(pool.answers):
        if answer in homes and homes[answer].any():
            shares[row] = homes[answer] / homes[answer].sum()
    return shares


def _spearman(people: Floats, automatic: Floats) -> float | None:
    """Gives 0 to a pipeline that ties all the sets, since skipping it would raise its mean."""
    x, y = mid_ranks(people), mid_ranks(automatic)
    if not x.any():
        return None
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1)) if y.any() else 0.0


def _clustered_by_people(
    questions: Sequence[Question], feedback: ProgressReporter
) -> list[Question]:
    kept = [
        replace(q, clusterings=[x for x in q.clusterings if not x.automatic and any(q.counts(x))])
        for q in questions
    ]
    bare = [question.id for question in kept if not question.clusterings]
    if len(bare) == len(kept):
        raise InputError("No question has clusters made by people to check the pipelines against.")
    if bare:
        which = f"{counted(len(bare), 'question')} ({listed(bare, 5)})"
        feedback.note(f"Left out for lack of people's clusters: {which}.")
    return [question for question in kept if question.clusterings]


def _available(
    wanted: Sequence[Pipeline], matcher: Matcher, feedback: ProgressReporter
) -> dict[Pipeline, dict[str, object]]:
    """Returns each pipeline that can run, with its settings."""
    stamps, refusal = {}, ""
    # A model that fails to load is not remembered, and each try may wait for the network.
    for pipeline in wanted:
        embeds = pipeline.clustering not in (PEOPLE, "exact") or pipeline.matching == "embeddings"
        if refusal and embeds:
            continue
        try:
            how = METHODS[pipeline.matching]
            own = (
                {}
                if pipeline.clustering == PEOPLE
                else matcher.cluster_settings(pipeline.clustering)
            )
            origin = PEOPLE if pipeline.clustering == PEOPLE else "automatic"
            stamps[pipeline] = {"clusters": origin, **own, "matches": how} | matcher.match_settings(
                how
            )
        except ModelUnavailable as error:
            feedback.note(refusal := f"Pipelines that embed are left out. {error}")
        except WordNetUnavailable as error:
            feedback.note(f"Pipelines with WordNet are left out. {error}")
    return stamps


def _by_people(
    question: Question, clustering: Clustering, given: Predictions, matcher: Matcher
) -> list[Prediction]:
    """Returns a system's answers as people matched them here, or none unless they matched all."""
    own = given.get(question.id, [])
    if any(each.cluster for each in own):
        suits = any(
            x.fingerprint == clustering.fingerprint for x in applicable_clusterings(question, own)
        )
        return list(own) if suits else []
    decided, asked = matcher.coverage([replace(question, clusterings=[clustering])], given)
    return matcher.match(question, clustering, own, "people") if decided == asked > 0 else []


def _results(
    questions: Sequence[Question],
    found: Mapping[tuple[str, str], ByQuestion],
    stamps: Mapping[Pipeline, Mapping[str, object]],
    drawing: Mapping[str, object],
    matcher: Matcher,
    resampling: Resampling,
) -> Iterator[Result]:
    def mean(
        measure: str,
        name: str,
        scores: ByQuestion,
        stamp: Mapping[str, object],
        reason: str,
        bounds: Bounds = CORRELATION,
    ) -> Result:
        parts, left_out = means_and_left_out(questions, scores)
        result = mean_result(measure, name, parts, stamp, resampling, reason, bounds, left_out)
        return replace(result, left_out={})

    reason = "On every question, people's clusters give all the sets the same score."
    for measure in (f"spearman_{sampler}" for sampler in SAMPLERS):
        exact, gains = found.get((measure, str(EXACT)), {}), []
        for pipeline, own in stamps.items():
            name, stamp = str(pipeline), {**own, **drawing}
            values = found.get((measure, name), {})
            yield mean(measure, name, values, stamp, reason)
            if pipeline != EXACT and EXACT in stamps:
                gaps = {key: [*map(QuestionScore.less, x, exact[key])] for key, x in values.items()}
                gains.append(mean(f"{measure}_gain", name, gaps, stamp, reason, (-2, 2)))
        yield from gains
    for name in dict.fromkeys(x.clustering for x in stamps if x.clustering != PEOPLE):
        stamp = matcher.cluster_settings(name) | {"unit": "response"}
        reason = "On every question, the answers that people placed allow no disagreement."
        values = found.get(("adjusted_rand", name), {})
        yield mean("adjusted_rand", name, values, stamp, reason)
    for name in (x.matching for x in stamps if x.clustering == PEOPLE):
        stamp = {"matches": METHODS[name], **matcher.match_settings(METHODS[name])}
        reason = "People have matched no answer that is not among their own."
        values = found.get(("match_accuracy", name), {})
        yield mean("match_accuracy", name, values, stamp, reason, SHARE)
