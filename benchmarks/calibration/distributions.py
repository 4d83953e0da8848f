"""The commonsense study: intervals and tests of systems' scores, and the clusterers' agreement.

Respondents differ in how much they favour the first answers to a question, and clusterers in how
often they misplace an answer. Two systems are equally good: one favours the first answers as much
as the other does the last. The truth is the figure on many questions, each with people of its own.

In a second study people match the systems' new answers, and differ in how readily they call one
wrong. It checks `score pipelines` too, on the pipelines that need no model. One system is good on
just so many questions, and bad on the rest, that it equals the baseline.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.inference.divergence_ranking import BASELINE
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.questions import (
    WRONG,
    Cluster,
    Clustering,
    Decisions,
    Prediction,
    Question,
)
from manyvoices.scoring.commonsense.ranked import RankLimits
from manyvoices.scoring.commonsense.scoring import score_distributions
from manyvoices.scoring.commonsense.validation import PEOPLE, pipelines, validate
from manyvoices.stats.arrays import Floats, Ints

QUESTIONS, MANY_QUESTIONS = 20, 2000
RESPONDENTS, ANSWERS_EACH, CLUSTERERS, SAMPLES = 3, 8, 2, 30
# A question has this many kinds of answer, and each kind has three wordings.
KINDS, WORDINGS = 5, 3
TEXTS = [f"answer {n}" for n in range(KINDS * WORDINGS)]
TILT = np.linspace(1, -1, KINDS).repeat(WORDINGS)
BIASES = {"first": 0.5, "last": -0.5}
# How many respondents, clusterers and matchers a question of the second study has.
ROLES = (RESPONDENTS, 1, 3)
NEW, SETS = "new ", 6
PIPELINES = pipelines([PEOPLE], ["exact"])
MATCHED = {
    ("kl_rescaled", "good"): "Distributions: `kl_rescaled`, matched by people",
    ("kl_rescaled_difference", "good − mixed"): "Distributions: `kl_rescaled_difference`",
    ("spearman_diverse", "people+exact"): "Pipelines: `spearman_diverse`",
    ("spearman_centered", "people+exact"): "Pipelines: `spearman_centered`",
    ("spearman_diverse_gain", "people+exact"): "Pipelines: `spearman_diverse_gain`",
    ("spearman_centered_gain", "people+exact"): "Pipelines: `spearman_centered_gain`",
    ("adjusted_rand", "exact"): "Pipelines: `adjusted_rand`",
    ("match_accuracy", "exact"): "Pipelines: `match_accuracy`",
}


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    people = [design.assign(QUESTIONS, random, count) for count in (RESPONDENTS, CLUSTERERS)]
    found = _scores(people[0], people[1], design.leanings(random), design.leanings(random), random)
    for (measure, subject), result in found.items():
        against = " from the baseline" if BASELINE in (subject or "") else ""
        name, truth = f"Distributions: `{measure}`{against}", _truth()[measure, subject].value
        if measure.endswith("_p"):
            if subject == "first − last":
                yield rejects(name, result.value)
        elif truth is not None and not (subject or "").startswith("last"):
            yield covers(name, result, truth)
    yield from _check_matched(design, random)


def _check_matched(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    truth = {key: x.value or 0 for key, x in _matched_truth().items()}
    good, bad = (truth["kl_rescaled", name] for name in ("good", "mixed"))
    baseline = truth["kl_baseline", None]
    share = (bad - baseline) / (bad - good)
    assert 0 < share < 1
    people = [design.assign(QUESTIONS, random, count) for count in ROLES]
    found = _matched_scores(people, [design.leanings(random) for _ in ROLES], share, random)
    truth["kl_rescaled_difference", "good − mixed"] = good - baseline
    for key, name in MATCHED.items():
        yield covers(name, found[key], truth[key])
    p = found["kl_rescaled_p", f"mixed − {BASELINE}"].value
    yield rejects("Distributions: `kl_rescaled_p` against the baseline", p)


@cache
def _matched_truth() -> dict[tuple[str, str | None], Result]:
    random = np.random.default_rng(0)
    people = [np.arange(MANY_QUESTIONS * n, dtype=np.int32).reshape(-1, n) for n in ROLES]
    leanings = [random.normal(0, ANNOTATOR_VARIANCE**0.5, x.size) for x in people]
    return _matched_scores(people, leanings, 0, random)


def _matched_scores(
    people: list[Ints], leanings: list[Floats], good_share: float, random: np.random.Generator
) -> dict[tuple[str, str | None], Result]:
    """`people` and `leanings` are those of the respondents, the clusterers and the matchers."""
    tastes, errors, strictness = leanings
    questions, without, named = [], {}, len(people[0]) < MANY_QUESTIONS
    decided: Decisions = {}
    systems: dict[str, dict[str, list[Prediction]]] = {"good": {}, "mixed": {}}
    for number, (asked, sorters, matchers) in enumerate(zip(*people, strict=True)):
        odds = random.normal(0, 0.8, KINDS).repeat(WORDINGS)
        question = _question(f"q{number}", odds, asked, sorters, tastes, errors, random, named)
        questions.append(question)
        for name, sign in (("good", 1), ("mixed", 1 if random.random() < good_share else -1)):
            # Each answer is given in people's words, and in new words that people must match.
            counts = Counter(_answers(sign * odds, SAMPLES, random))
            # A larger count on one question is enough for `kl_rescaled` to rank the systems.
            times = 2 if (name, number) == ("good", 0) else 1
            systems[name][question.id] = [
                Prediction(prefix + text, times * count)
                for text, count in counts.items()
                for prefix in ("", NEW)
            ]
        [clustering] = question.clusterings
        place = question.id, clustering.fingerprint
        doubt = random.normal(-0.8, 0.5**0.5, (len(TEXTS), 1)) + strictness[matchers]
        refused = doubt + random.normal(0, (0.5 - ANNOTATOR_VARIANCE) ** 0.5, doubt.shape) > 0
        decided |= _decisions(question, refused)
        if not named:
            continue
        without[place] = {
            f"m{name}": _decisions(question, np.delete(refused, column, axis=1))
            for column, name in enumerate(matchers)
        }
    matcher = Matcher(decided=decided, decided_without=without)
    results = [
        *score_distributions(questions, systems, matcher).results,
        *validate(
            questions,
            {"good": systems["good"]},
            PIPELINES,
            matcher,
            Resampling(),
            ProgressReporter(),
            SETS,
        ),
    ]
    return {(x.measure, x.subject): x for x in results}


def _decisions(question: Question, refused: NDArray[np.bool_]) -> Decisions:
    """By the majority, from whether each matcher called each new answer wrong."""
    [clustering] = question.clusterings
    return {
        (question.id, clustering.fingerprint, NEW + text): [
            *([clustering.placement[text]] if share <= 0.5 else []),
            *([WRONG] if share >= 0.5 else []),
        ]
        for text, share in zip(TEXTS, refused.mean(axis=1).tolist(), strict=True)
    }


def _question(
    key: str,
    odds: Floats,
    respondents: Ints,
    clusterers: Ints,
    tastes: Floats,
    errors: Floats,
    random: np.random.Generator,
    named: bool,
) -> Question:
    """A truth needs no interval, and is found far sooner if nobody is `named` to be left out."""
    given = {f"r{x}": _answers(odds + tastes[x] * TILT, ANSWERS_EACH, random) for x in respondents}
    raw = Counter(text for texts in given.values() for text in texts)
    groupings = [_clustering(f"c{x}", 0.12 * np.exp(errors[x]), random) for x in clusterers]
    return Question(key, "", raw, clusterings=groupings, respondents=given if named else {})


@cache
def _truth() -> dict[tuple[str, str | None], Result]:
    random = np.random.default_rng(0)
    people = [
        np.arange(MANY_QUESTIONS * count, dtype=np.int32).reshape(-1, count)
        for count in (RESPONDENTS, CLUSTERERS)
    ]
    tastes, errors = (random.normal(0, ANNOTATOR_VARIANCE**0.5, x.size) for x in people)
    return _scores(people[0], people[1], tastes, errors, random)


def _scores(
    respondents: Ints, clusterers: Ints, tastes: Floats, errors: Floats, random: np.random.Generator
) -> dict[tuple[str, str | None], Result]:
    questions, named = [], len(respondents) < MANY_QUESTIONS
    systems: dict[str, dict[str, list[Prediction]]] = {name: {} for name in BIASES}
    for number, (asked, sorters) in enumerate(zip(respondents, clusterers, strict=True)):
        key, odds = f"q{number}", random.normal(0, 0.8, KINDS).repeat(WORDINGS)
        questions.append(_question(key, odds, asked, sorters, tastes, errors, random, named))
        for name, bias in BIASES.items():
            systems[name][key] = [*map(Prediction, _answers(odds + bias * TILT, SAMPLES, random))]
    scores = score_distributions(questions, systems, limits=RankLimits([3], [1]))
    return {(x.measure, x.subject): x for x in [*scores.results, clusterer_agreement(questions)]}


def _answers(odds: Floats, count: int, random: np.random.Generator) -> list[str]:
    drawn = (odds + random.gumbel(size=(count, len(odds)))).argmax(axis=1)
    return [TEXTS[n] for n in drawn]


def _clustering(author: str, error_rate: float, random: np.random.Generator) -> Clustering:
    strays = random.random(len(TEXTS)) < error_rate
    kinds = np.where(
        strays, random.integers(KINDS, size=len(TEXTS)), np.arange(KINDS).repeat(WORDINGS)
    )
    clusters = [Cluster(str(k), [TEXTS[n] for n in np.flatnonzero(kinds == k)]) for k in set(kinds)]
    return Clustering(clusters, author=author)
