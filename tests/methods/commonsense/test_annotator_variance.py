"""Intervals allow for those who answered, clustered, matched or rated."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from analysis.report.sections import Step
from annotation.lineage import snapshots
from annotation.studyfile import recipes
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.leave_one_out import answers_by_respondent, divergence
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.questions import Cluster, Clustering, Prediction, Question
from manyvoices.scoring.commonsense.scoring import score_distributions
from manyvoices.stats.divergence import kl
from methods.commonsense.report.analysis import scoring_inputs
from projects.models import Study

TEXTS = ["tea", "coffee", "pasta", "rice"]
GROUPS = [Cluster("drink", TEXTS[:2]), Cluster("food", TEXTS[2:])]


def width(result):
    return result.high - result.low


def questions(*clusterings):
    """Ann always names drinks, Bo food, and Cy either."""
    random, found = np.random.default_rng(0), []
    for number in range(20):
        given = {"ann": ["tea"] * 3, "bo": ["rice"] * 3, "cy": random.choice(TEXTS, 3).tolist()}
        raw = Counter(text for texts in given.values() for text in texts)
        found.append(Question(f"q{number}", "", raw, clusterings=clusterings, respondents=given))
    return found


def score(asked, answer="tea", matcher=None):
    systems = {"m": {x.id: [Prediction(answer, 10)] for x in asked}}
    return score_distributions(asked, systems, matcher).results[0]


@pytest.mark.parametrize("automatic", [False, True])
def test_the_divergence_without_a_respondent_is_that_of_the_other_answers(automatic):
    clustering = Clustering(GROUPS, automatic)
    given = {"ann": ["Tea", "coffee"], "bo": ["rice", "discarded"], "cy": ["tea"]}
    answers = answers_by_respondent(Question("q", "", {}, respondents=given), clustering)
    found = divergence(clustering, [3, 1, 0], [5, 2, 1], answers).without_respondent
    expected = [kl(x, [5, 2, 1], not automatic) for x in ([2, 2, 0], [4, 0, 0], [8 / 3, 4 / 3, 0])]
    assert found == pytest.approx(expected)


def test_respondents_with_tastes_of_their_own_widen_a_systems_interval():
    known = questions(Clustering(GROUPS, author="only clusterer"))
    named, unnamed = score(known), score([replace(x, respondents={}) for x in known])
    assert named.value == unnamed.value
    assert width(named) > 2 * width(unnamed)
    assert "|random:items+annotators|" in named.signature
    assert "|random:items|" in unnamed.signature


def test_a_matcher_who_tips_every_tie_widens_it_too():
    clustering = Clustering(GROUPS)
    asked = [replace(x, respondents={}) for x in questions(clustering)]
    places = [(x.id, clustering.fingerprint) for x in asked]
    tied = Matcher(decided={(*x, "soup"): ["drink", "food"] for x in places})
    without = {x: {"di": {(*x, "soup"): ["food"]}, "ed": {(*x, "soup"): ["drink"]}} for x in places}
    named = score(asked, "soup", replace(tied, decided_without=without))
    assert width(named) > 2 * width(score(asked, "soup", tied))


def test_one_odd_clusterer_widens_the_interval_of_agreement():
    odd = [Cluster("a", ["tea", "rice"]), Cluster("b", ["coffee", "pasta"])]
    boards = [
        Clustering(x, author=name) for name, x in zip("abc", (GROUPS, GROUPS, odd), strict=True)
    ]
    named = clusterer_agreement(questions(*boards))
    unnamed = clusterer_agreement(questions(*(replace(x, author="") for x in boards)))
    assert named.value == unnamed.value
    assert width(named) > 2 * width(unnamed)


def test_a_study_knows_who_answered_and_who_matched(db, run, tmp_path):
    recipes.copy("commonsense", folder := tmp_path / "recipe")
    text = (folder / "study.yaml").read_text("utf-8").replace("per_item: 100", "per_item: 4")
    text = text.replace("per_item: 2\n", "per_item: 1\n    pregroup: false\n")
    (folder / "study.yaml").write_text(text, "utf-8")
    run("load", folder / "study.yaml", "--open")
    run("simulate", "commonsense")
    parts = snapshots.read_stages(Study.objects.get(), first_type="collect")
    asked, _, matcher = scoring_inputs(
        [Step(x.record, x.drawn_from) for x in parts], ProgressReporter()
    )
    for question in asked:
        assert Counter(x for own in question.respondents.values() for x in own).total() == 4
    assert matcher.decided_without.keys() == {key[:2] for key in matcher.decided} != set()
    result = run("report", "commonsense", "--json").result("kl", "made-up-broad")
    assert "|matches:people|random:items+annotators|" in result["signature"]
