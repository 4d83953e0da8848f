"""The commonsense study: intervals and tests of systems' scores, and the clusterers' agreement.

Respondents differ in how much they favour the first answers to a question, and clusterers in how
often they misplace an answer. Two systems are equally good: one favours the first answers as much
as the other does the last. The truth is the figure on many questions, each with people of its own.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.inference.standings import BASELINE
from manyvoices.results import Result
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.questions import Cluster, Clustering, Prediction, Question
from manyvoices.scoring.commonsense.ranked import Limits
from manyvoices.scoring.commonsense.scoring import score_distributions
from manyvoices.stats.arrays import Floats, Ints

QUESTIONS, MANY_QUESTIONS = 20, 2000
RESPONDENTS, ANSWERS_EACH, CLUSTERERS, SAMPLES = 3, 8, 2, 30
# A question has this many kinds of answer, and each kind has three wordings.
KINDS, WORDINGS = 5, 3
TEXTS = [f"answer {n}" for n in range(KINDS * WORDINGS)]
TILT = np.linspace(1, -1, KINDS).repeat(WORDINGS)
BIASES = {"first": 0.5, "last": -0.5}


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
    questions = []
    systems: dict[str, dict[str, list[Prediction]]] = {name: {} for name in BIASES}
    for number, (asked, sorters) in enumerate(zip(respondents, clusterers, strict=True)):
        key, odds = f"q{number}", random.normal(0, 0.8, KINDS).repeat(WORDINGS)
        given = {f"r{x}": _answers(odds + tastes[x] * TILT, ANSWERS_EACH, random) for x in asked}
        raw = Counter(text for texts in given.values() for text in texts)
        groupings = [_clustering(f"c{x}", 0.12 * np.exp(errors[x]), random) for x in sorters]
        questions.append(Question(key, "", raw, clusterings=groupings, respondents=given))
        for name, bias in BIASES.items():
            systems[name][key] = [*map(Prediction, _answers(odds + bias * TILT, SAMPLES, random))]
    scores = score_distributions(questions, systems, limits=Limits([3], [1]))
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
