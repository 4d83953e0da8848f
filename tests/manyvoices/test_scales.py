"""Scales with fractional points, and the ranges that coefficients of agreement keep to."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from manyvoices.stats.scales import scale_points
from tests.support.studies import Person

FIRST, SECOND = [1, 2.5, 3, 4.5, 5, 1.5, 3], [1.5, 2.5, 4.5, 4.5, 4, 1, 3]
WEIGHTS = {
    "cohen_kappa": None,
    "cohen_kappa_linear": "linear",
    "cohen_kappa_quadratic": "quadratic",
}


def kappas_of_halves():
    doubled = [[int(2 * x) for x in own] for own in (FIRST, SECOND)]
    return {
        measure: pytest.approx(cohen_kappa_score(*doubled, labels=range(2, 11), weights=weights))
        for measure, weights in WEIGHTS.items()
    }


@pytest.fixture
def agree(run, write):
    def results(items, *options):
        rows = [f"{n},r{who},{x}\n" for n, own in enumerate(items) for who, x in enumerate(own)]
        table = write("ratings.csv", "item,annotator,label\n" + "".join(rows))
        return {x["measure"]: x for x in run("agree", table, "--json", *options).json["results"]}

    return results


@pytest.mark.parametrize(
    ("numbers", "points"),
    [
        ([2, 4], [2, 3, 4]),
        ([1, 1.5, 3], [1, 1.5, 2, 2.5, 3]),
        ([-1.5, -0.5, 1.5], [-1.5, -0.5, 0.5, 1.5]),
        ([0.1, 0.2, 0.4], [0.1, 0.2, 0.3, 0.4]),
        ([0, 0.3333, 1], [0, 0.3333, 2 / 3, 1]),
        ([0, 101], None),
        ([0, 0.5, 51], None),
        ([1, 2.7183, 3.1416], None),
        ([1e-7, 2e-7], None),
    ],
)
def test_a_scale_has_every_point_between_its_ends(numbers, points):
    found = scale_points(np.array(numbers, float))
    assert (None if found is None else found.tolist()) == points


def test_half_points_have_kappas(agree):
    results = agree(zip(FIRST, SECOND, strict=True), "--level", "ordinal", "--scale", 1, 5)
    assert {x: results[x]["value"] for x in WEIGHTS} == kappas_of_halves()
    assert "|scale:1..5|points:9|" in results["alpha"]["signature"]


def test_half_points_have_kappas_in_a_study(make_form, run):
    table = "id,text\n" + "".join(f"{n},t{n}\n" for n in range(len(FIRST)))
    question = {"key": "score", "kind": "number", "prompt": "How good?"}
    stage = make_form(table, questions=[question], per_item=2)
    for name, own in (("ann", FIRST), ("bo", SECOND)):
        Person(stage, name).rate(lambda text, own=own: own[int(text[1:])])
    results = {x["measure"]: x["value"] for x in run("report", "study", "--json").json["results"]}
    assert {x: results[x] for x in WEIGHTS} == kappas_of_halves()


@pytest.mark.method("ratings")
def test_a_system_may_use_a_half_point_beyond_peoples(run, write):
    people = write("people.csv", "item,annotator,label\n1,a,1\n1,b,1.5\n2,a,3\n2,b,2.5\n")
    files = "--reference", people, "--predictions", write("mine.csv", "id,label\n1,1\n2,3.5\n")
    kl = run("score", "ratings", *files, "--json").result("kl", "mine")
    assert (kl["value"] > 0, "|scale:1..3.5|points:6|" in kl["signature"]) == (True, True)


def test_ordered_labels_on_no_scale_say_why_they_have_no_kappa(agree):
    kappa = agree([(1, 2.7183), (3.1416, 1)], "--level", "ordinal")["fleiss_kappa"]
    assert (kappa["value"], "evenly spaced" in kappa["reason"]) == (None, True)


@pytest.mark.parametrize(
    ("items", "floor"),
    [
        ([(1, 5), (5, 1), (2, 4), (4, 2), (3, 4), (5, 2)], -1),
        ([(1, 5, 3), (5, 1, 3), (2, 4, 3), (3, 1, 5), (3, 5, 1), (4, 4, 3), (1, 3, 4)], -0.5),
    ],
)
def test_opposed_raters_intervals_stop_where_their_measures_do(agree, items, floor):
    results = agree(items, "--level", "interval")
    for measure in ("alpha", "fleiss_kappa", "icc_1_1", "icc_3_1"):
        assert floor <= results[measure]["low"] <= results[measure]["value"], measure
    assert results["icc_3_1"]["low"] == floor
    assert all(x["value"] <= x["high"] <= 1 for x in results.values() if x["high"] is not None)


def test_items_judged_once_leave_the_kappas_of_the_others(agree):
    results = agree(["aa", "aa", "bb", "ab", *"a" * 30])
    assert results["fleiss_kappa"]["value"] == pytest.approx(7 / 15)
    assert results["gwet_ac"]["value"] == pytest.approx(9 / 17)
