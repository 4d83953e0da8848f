"""The validation experiment, as a command and on a study's pages."""

import csv
import io

import numpy as np
import pytest
from scipy.stats import spearmanr

from annotation.crowd.exclusions import withdraw
from annotation.models import Stage
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, setting_of
from manyvoices.scoring.commonsense.answer_pool import SAMPLERS, AnswerPool
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.questions import Cluster, Clustering, Prediction, Question
from manyvoices.scoring.commonsense.validation import EXACT, _spearman
from manyvoices.scoring.commonsense.validation import validate as validate_pipelines
from manyvoices.scoring.commonsense.wordnet import VARIABLE
from manyvoices.stats.divergence import kl
from projects.models import Job, Study
from tests.support.pages import HOSTILE, colleague, do_jobs
from tests.support.studies import reference

PEOPLE = reference() + reference(key="q2")
MATCHED = "system,item,answer,count,cluster\n" + "".join(
    f"{HOSTILE},{key},{row}\n"
    for key in ("q1", "q2")
    for row in ("killing microbes,9,q1.2", "cook pasta,4,q1.1", "bicycle,9,wrong")
)
RESCORING, VALIDATION = "/studies/study/pipelines/", "/studies/study/pipelines/validation/"
FORM = {"clustering": "study", "matching": "exact", "k": 8, "seed": 0, "sets": 10}


@pytest.fixture
def files(write):
    return write("people.jsonl", PEOPLE), write("mine.csv", MATCHED)


@pytest.fixture
def validate(run, files):
    def validate(*options):
        arguments = "--reference", files[0], "--predictions", files[1], "--sets", 10, "--json"
        return run("score", "pipelines", *arguments, *options)

    return validate


@pytest.fixture
def study(lead, run, files):
    run("ingest", files[0], "--study", "study")
    run("outputs", "study", files[1])
    return Study.objects.get()


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("wrong", [0, 7])
def test_a_set_is_the_largest_that_the_pool_allows(sampler, wrong):
    clustering = Clustering([Cluster("a", ["tea", "chai"]), Cluster("b", ["soup"])])
    question, random = (
        Question("q", "?", {"tea": 5, "chai": 1, "soup": 1}),
        np.random.default_rng(0),
    )
    given = [Prediction("broth", 3, "b"), Prediction("x", wrong, "wrong")]
    pool = AnswerPool.of(question, clustering, given, random)
    held = np.bincount(pool.categories, pool.counts, 3)
    assert held.tolist() == [43, 8 + 3, wrong]
    assert pool.centre.tolist() == [0, 3, wrong]
    sets = pool.draw(sampler, 30, random)
    assert (sets <= pool.counts).all()
    assert (sets @ np.eye(3)[pool.categories] == held)[:, held > 0].any(axis=1).all()
    assert len({tuple(x) for x in sets}) > 5


def test_the_correlation_is_spearmans_with_ties():
    one, other = np.random.default_rng(0).integers(6, size=(2, 50)).astype(float)
    assert _spearman(one, other) == pytest.approx(spearmanr(one, other).statistic)
    assert (_spearman(one, other * 0), _spearman(one * 0, other)) == (0, None)


def test_a_pipeline_that_does_what_people_did_tracks_them_perfectly(validate, wordnet):
    printed = validate("--wordnet", wordnet)
    for measure in ("spearman_diverse", "spearman_centered"):
        exact = printed.result(measure, "exact+exact")["value"]
        assert printed.result(measure, "people+wordnet")["value"] == pytest.approx(1)
        assert printed.result(f"{measure}_gain", "people+wordnet")["value"] == pytest.approx(
            1 - exact
        )
        assert printed.result(measure, "people+exact")["value"] < 0.999
    assert [printed.result("match_accuracy", x)["value"] for x in ("wordnet", "exact")] == [1, 0.5]
    assert "Pipelines that embed are left out" in printed.err
    assert validate("--wordnet", wordnet).out == printed.out


def test_what_the_validation_lacks_is_named(validate, run, write):
    assert "wordnet-base" in validate().err
    with pytest.raises(InputError, match="needs its files"):
        validate("--matching", "wordnet")
    printed = run("score", "pipelines", "--reference", write("r.jsonl", PEOPLE))
    assert "tests the clusters alone" in printed.err
    for people in (reference(clusters=None), reference(clustering="automatic")):
        with pytest.raises(InputError, match="made by people"):
            run("score", "pipelines", "--reference", write("r.jsonl", people))
    one = write("r.jsonl", reference({"tea": 3}, {"a": ["tea"]}))
    printed = run("score", "pipelines", "--reference", one, "--json")
    assert "same score" in printed.result("spearman_diverse", "exact+exact")["reason"]


def test_the_page_runs_the_validation_as_a_job_and_keeps_what_the_command_gives(
    study, client, run, write, validate, model, wordnet, monkeypatch
):
    monkeypatch.setenv(VARIABLE, wordnet)
    run("report", "study")
    assert VALIDATION in client.get("/studies/study/results/").text
    assert "data-job" in client.post(VALIDATION, FORM, follow=True).text
    do_jobs()
    viewer, printed = colleague(study), validate()
    page = viewer.get(VALIDATION).text
    default = printed.result("spearman_diverse", "agglomerative+embeddings")
    assert f"correlation of <b>{default['value']:.2f}</b>" in page
    assert ("X-means + WordNet" in page, "has changed" in page) == (True, False)
    assert viewer.get(f"{VALIDATION}?download=json").json()["results"] == printed.json["results"]
    [first, *_] = csv.DictReader(io.StringIO(viewer.get(f"{VALIDATION}?download=csv").text))
    assert float(first["value"]) == default["value"]
    assert "q2,spearman_centered," in viewer.get(f"{VALIDATION}?download=questions").text
    assert "G-means + Embeddings" in viewer.get(f"{VALIDATION}?chart").text

    run("ingest", write("more.jsonl", reference(key="q3")), "--study", "study")
    assert "has changed" in viewer.get(VALIDATION).text
    withdraw(study.annotators.create(pseudonym="late"), with_answers=True)
    assert "no longer here" in viewer.get(VALIDATION).text
    assert viewer.get(f"{VALIDATION}?download=csv").status_code == 404


def test_the_page_scores_by_another_pipeline_and_keeps_earlier_runs(
    study, client, wordnet, monkeypatch
):
    monkeypatch.setenv(VARIABLE, wordnet)
    for matching in ("exact", "wordnet"):
        client.post(RESCORING, FORM | {"matching": matching, "max_answers": "2, 1"})
        do_jobs()
    page = client.get(RESCORING).text
    assert f"{kl([8, 3, 1, 0], [0, 4, 9, 9]):.3f}" in page
    assert ("Max Answers@2" in page, f"<b>{1 / 11:.3f}</b>" in page) == (True, True)
    assert "<img src=x" not in page
    earlier = client.get(f"{RESCORING}?run={Job.objects.earliest('pk').pk}").text
    assert f"{kl([8, 3, 1, 0], [0, 4, 0, 18]):.3f}" in earlier
    assert client.get(f"{RESCORING}?chart")["Content-Type"] == "image/svg+xml"

    client.post(RESCORING, FORM | {"clustering": "g-means"})
    do_jobs()
    assert "No system could be scored. The embedding model" in client.get(RESCORING).text


def test_a_lead_cannot_name_a_folder_and_bad_values_start_nothing(study, client, wordnet):
    sent = FORM | {"matching": "wordnet", "wordnet": wordnet, "max_incorrect": "0"}
    page = client.post(RESCORING, sent).text
    assert ("has no WordNet" in page, "whole numbers from 1" in page) == (True, True)
    assert not Job.objects.exists()


def test_matches_from_a_match_stage_are_validated_and_simulation_is_marked(
    make_stage, run, write, lead, client
):
    later = [{"key": "groups", "type": "cluster"}, {"key": "matches", "type": "match"}]
    make_stage(then=later, per_item=8)
    client.post(VALIDATION, FORM)
    do_jobs()
    assert "No question has clusters made by people" in client.get(VALIDATION).text
    run("outputs", "study", write("m.csv", "item,answer,count\nq1,alfa two,9\nq1,else,9\n"))
    run("simulate", "study")
    client.post(f"{VALIDATION}?section={Stage.objects.get(type='cluster').key}", FORM)
    do_jobs()
    assert "say nothing about people" in client.get(VALIDATION).text
    [first, *_] = client.get(f"{VALIDATION}?download=json").json()["results"]
    assert "pool:predictions+reference" in first["signature"]
    assert first["signature"].endswith("|annotators:simulated")


def test_pipelines_allow_for_the_people_who_clustered_and_answered():
    def checked(authors, respondents):
        raw = {"tea": 6, "chai": 3, "soup": 4, "stew": 1}
        fine = [Cluster(text, [text]) for text in ("tea", "chai")]
        coarse = [Cluster("hot", ["tea", "chai"])]
        clusterings = [
            Clustering([*own, Cluster("food", ["soup", "stew"])], author=author)
            for own, author in zip((fine, coarse), authors, strict=True)
        ]
        questions = [
            Question(f"q{n}", "?", raw | {"tea": 6 + n}, "", clusterings, respondents=respondents)
            for n in range(6)
        ]
        found = validate_pipelines(
            questions, {}, [EXACT], Matcher(), Resampling(), ProgressReporter(), 8
        )
        return {x.measure: x for x in found}

    unknown, known = checked(("", ""), {}), checked(("p", "q"), {})
    assert known["adjusted_rand"].value == unknown["adjusted_rand"].value
    assert -1 <= known["adjusted_rand"].low < unknown["adjusted_rand"].low - 0.3
    answered = checked(("", ""), {"r": ["tea"] * 5, "s": ["soup"] * 4, "t": ["chai"] * 3})
    for found, random in ((unknown, "items"), (answered, "items+annotators")):
        assert setting_of(found["spearman_diverse"].signature, "random") == random
