"""A form's results by system: in the report, on the page and in the export."""

import json

import numpy as np
import pandas as pd
import pytest

import manyvoices as mv
from annotation.crowd.exclusions import exclude_annotators
from manyvoices.errors import InputError
from tests.support.studies import Person, annotator

RESULTS = "/studies/study/results/"
SHIFTS = {"good": 2, "poor & <b>": 0}
QUESTIONS = [
    {"key": "score", "kind": "scale", "max": 7},
    {"key": "fine", "kind": "choice", "options": [{"key": "y", "label": "Fine"}, "bad"]},
]


@pytest.fixture
def rated(make_form):
    """Three people rate two systems' outputs for eight sources. Returns their ratings."""

    def rated(system="system", source="source", **keys):
        cells = [(f"s{n}", name) for n in range(8) for name in SHIFTS]
        rows = [(f"i{n}", f"i{n}", *cell, "secret") for n, cell in enumerate(cells)]
        items = pd.DataFrame(rows, columns=["id", "text", source, system, "note"])
        stage = make_form(items.to_csv(index=False), questions=QUESTIONS, **keys)
        given = []
        for name in "abc":
            reply = (person := Person(stage, name)).post()
            while reply["state"] == "task":
                input, level = cells[int(reply["shown"]["fields"][0]["text"][1:])]
                seed = [ord(name), int(input[1:]), SHIFTS[level]]
                random = np.random.default_rng(seed)
                score = 1 + SHIFTS[level] + int(input[1:]) % 3 + int(random.integers(2))
                answer = {"score": score, "fine": "y" if score > 3 else "bad"}
                reply = person.post(lease=reply["lease"], answer=answer)
                given.append((input, level, name, score))
        return pd.DataFrame(given, columns=["input", "system", "annotator", "score"])

    return rated


def compared(rows):
    return {(x["measure"], x["subject"]): x for x in rows if "|by:" in x["signature"]}


def report(run):
    return compared(run("report", "study", "--json").json["results"])


def assert_same(found, ratings):
    for x in mv.score.systems(ratings, score="score", pairs=True):
        row = found[x.measure, x.subject]
        assert (row["value"], row["n"]) == pytest.approx((x.value, x.n), rel=1e-4, abs=1e-6)


@pytest.mark.slow
def test_a_study_gives_what_the_file_command_gives_and_its_export_can_be_refitted(
    rated, run, export, lead, client
):
    ratings, found = rated(), report(run)
    assert_same(found, ratings)
    shares = (ratings.score > 3).groupby(ratings.system).mean()
    assert found["share", "good: y"]["value"] == pytest.approx(shares["good"])
    gap = found["share_difference", "good − poor & <b>: y"]
    assert gap["low"] < gap["value"] == pytest.approx(shares.iloc[0] - shares.iloc[1])
    assert found["share_p", "good − poor & <b>: y"]["value"] < 0.05

    page = client.get(RESULTS).text
    assert "<bdi>good</bdi></b> has the highest mean" in page
    assert "poor &amp; &lt;b&gt;" in page
    assert "poor & <b>" not in page
    assert b"<svg" in client.get(f"{RESULTS}form/chart.svg?comparison=1").content

    out = export()
    assert_same(compared(json.loads((out / "results.json").read_text())["results"]), ratings)
    assert_same(found, pd.read_csv(out / "comparisons/ratings.csv"))
    [formula] = pd.read_csv(out / "comparisons/models.csv").formula
    assert formula.endswith("(1|input) + (1|input:system) + (1|annotator) + (1|annotator:system)")
    assert "secret" not in (out / "items.jsonl").read_text()
    assert r"poor \& " in (out / "tables/form-compared-means-score.tex").read_text()
    assert "Fine" in (out / "tables/form-compared-shares-fine.tex").read_text()
    assert (out / "figures/form-compared-score.pdf").exists()
    methods = (out / "paper/methods.md").read_text()
    assert "input, input × system, annotator and annotator × system" in methods
    assert "bates2015fitting" in (out / "paper/references.bib").read_text()
    run("verify", out)


def test_any_column_can_be_compared_and_the_input_is_what_the_items_share(rated, run):
    ratings = rated("prompting", "story", compare=["Prompting"], show=["text", "story"])
    assert_same(found := report(run), ratings)
    assert "|by:prompting|input:story|" in found["mean", "good"]["signature"]


def test_an_excluded_person_leaves_the_comparison(rated, run):
    ratings = rated()
    exclude_annotators([annotator("c")], "Careless")
    assert_same(report(run), ratings.query("annotator != 'c'"))


def test_the_comparison_can_be_turned_off(rated, run):
    rated(compare=[])
    assert report(run) == {}


def test_a_missing_column_is_refused(make_form):
    with pytest.raises(InputError, match="no column 'model' to compare by"):
        make_form(compare=["model"])


def test_the_default_is_not_stored_so_older_protocols_stay_the_same(make_form):
    assert "compare" not in make_form().protocol.settings


def test_the_planner_asks_for_more_to_detect_less(rated, run, lead, client):
    rated()
    run("report", "study")
    asked = {"plan": 1, "power": 80, "seconds": 36, "hourly": 10, "fee": 50}
    large, small = (
        client.get(RESULTS, asked | {"difference": x}).context["planner"].sizes[-1]
        for x in (1, 0.2)
    )
    assert large.inputs < small.inputs
    assert (small.judgements, small.cost) == pytest.approx((6 * small.inputs, 0.9 * small.inputs))
    assert "Enter a number" in client.get(RESULTS, asked | {"difference": "nan"}).text


@pytest.mark.method("labelling")
def test_the_recipes_simulated_systems_differ(simulated, run):
    simulated("systems")
    found = report(run)
    assert [found["rank", x]["value"] for x in ("large", "small", "rules")][:2] == [1, 2]
    assert found["mean_p", "large − rules"]["value"] < 0.01
