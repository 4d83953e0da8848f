import csv

import numpy as np
import pytest

from manyvoices.errors import InputError
from manyvoices.results import Result
from manyvoices.stats.divergence import kl
from methods.ratings.report.tables import scores_page

PEOPLE = {"a": "1112", "b": "2222", "c": "3331", "d": "3333"}
REFERENCE = "item,annotator,label\n" + "".join(
    f"{item},p{n},{x}\n" for item, labels in PEOPLE.items() for n, x in enumerate(labels)
)


@pytest.fixture
def score(run, write):
    def score(predictions, *options):
        files = (
            "--reference",
            write("r.csv", REFERENCE),
            "--predictions",
            write("m.csv", predictions),
        )
        return run("score", "ratings", *files, "--json", *options)

    return score


def test_the_advert_studys_values_are_reproduced(run, data):
    reference, name = data / "ads/creativity.csv", "creativity_synthetic_model"
    options = ("--repeats", "all", "--json")
    printed = run(
        "score",
        "ratings",
        "--reference",
        reference,
        "--predictions",
        data / f"ads/{name}.csv",
        *options,
    )
    expected = {"kl": 0.25232, "spearman": 0.629887, "pairwise_accuracy": 0.89339}
    expected["disagreement_spearman"] = -0.116394
    assert {x: printed.result(x, name)["value"] for x in expected} == pytest.approx(
        expected, abs=1e-6
    )
    assert printed.result("pairwise_accuracy", name)["n"] == 938
    assert printed.result("kl_baseline")["value"] == pytest.approx(0.110, abs=5e-4)

    agreed = run("agree", reference, "--level", "ordinal", *options)
    assert agreed.result("fleiss_kappa")["value"] == pytest.approx(0.1053, abs=5e-5)
    assert agreed.result("split_half_mean")["value"] == pytest.approx(0.86, abs=0.01)
    # The published 0.14 depends on the splits drawn; over thousands it is 0.11.
    spread = agreed.result("split_half_spread")["value"]
    assert spread == pytest.approx(0.14, abs=0.045)
    assert printed.result("disagreement_spearman_ceiling")["value"] == pytest.approx(spread**0.5)


@pytest.mark.parametrize(("column", "pairs"), [("originality", 2708), ("atypicality", 2631)])
def test_the_other_questions_have_the_authors_numbers_of_pairs(run, data, write, column, pairs):
    wide = data / "ads/ratings_wide.csv"
    ads = {row["ad"] for row in csv.DictReader(wide.read_text("utf-8").splitlines())}
    model = write("m.csv", "item,label\n" + "".join(f"{ad},2\n" for ad in ads))
    columns = ("--item", "ad", "--annotator", "rater", "--label", column, "--repeats", "all")
    printed = run(
        "score", "ratings", "--reference", wide, "--predictions", model, *columns, "--json"
    )
    result = printed.result("pairwise_accuracy", "m")
    assert (result["n"], result["value"]) == (pairs, 0.5)
    assert "same for every item" in printed.result("spearman", "m")["reason"]


def test_several_systems_with_counts_and_a_stated_disagreement(score):
    rows = [
        "x,a,1,3,high",
        "x,b,2,3,low",
        "x,c,3,3,HIGH",
        "x,d,3,3,low",
        "y,a,3,9,",
        "y,b,1,9,",
        "y,z,1,9,",
    ]
    printed = score("system,item,label,count,disagreement\n" + "\n".join(rows), "--per-item")
    overall = {(x["measure"], x["subject"]): x for x in printed.json["results"] if not x["item"]}
    assert overall["disagreement_spearman", "x"]["value"] == pytest.approx(0.942809)
    assert overall["kl_own_items", "y"]["value"] == pytest.approx(
        (kl([3, 1, 0], [0, 0, 9]) + kl([0, 4, 0], [9, 0, 0])) / 2
    )
    assert (overall["kl", "y"]["value"], overall["kl", "x"]["n"]) == (None, 4)
    assert overall["pairwise_accuracy_own_items", "y"]["value"] == 0
    for words in ("people did not rate: 'z'", "it did not rate: 'c', 'd'", "(median: x 3, y 9)"):
        assert words in printed.err


def test_direct_choices_take_the_place_of_means(score):
    # People's means are 1.25, 2, 2.5 and 3, so b and c are too close to be a pair.
    printed = score("item,other,label\nd,a,first\na,b,b\nb,d,b\nc,a,second\nb,c,first\n")
    accuracy, f1 = (printed.result(x, "m") for x in ("pairwise_accuracy", "pairwise_f1"))
    assert (accuracy["value"], accuracy["n"], f1["value"]) == (0.5, 4, 0.5)
    assert "from:choices" in accuracy["signature"]


def test_ratings_between_the_points_have_an_order_but_no_distribution(score):
    printed = score("item,label\na,1.1\nb,1.9\nc,2.4\nd,2.9\n")
    assert printed.result("spearman", "m")["value"] == pytest.approx(1)
    assert "not points of the scale" in printed.result("kl", "m")["reason"]


def test_a_point_beyond_peoples_widens_the_scale_unless_that_is_declared(score):
    assert "scale:1..5" in score("item,label\na,5\n").result("kl", "m")["signature"]
    assert "scale:1..3" in score("item,label\na,1\nTotal,60\n").result("kl", "m")["signature"]
    for content, message in (
        ("a,5", "row 2: the label '5' is outside"),
        ("a,good", "not a number"),
        ("z,1", "none of its"),
    ):
        with pytest.raises(InputError, match=message):
            score(f"item,label\n{content}\n", "--scale", 1, 3)


def test_probabilities_stand_for_as_many_samples_as_people_gave_and_one_sample_has_no_spread(score):
    shares = [f"{item},{x},0.25" for item, labels in PEOPLE.items() for x in labels if item in "ac"]
    printed = score("item,label,count\n" + "\n".join(shares))
    assert printed.result("kl", "m")["value"] == pytest.approx(0)
    assert score("item,label\na,1\nb,2\nc,3\nc,1\n").result("disagreement_spearman", "m")["n"] == 1


def simulated_scores(run, write, systems, annotator="p{n}"):
    """Forty items rated by five people, of whom the first is harsh and the last lenient."""
    random = np.random.default_rng(0)
    quality = random.normal(3, 0.9, (40, 1))

    def rated(shifts):
        return (quality + shifts + random.normal(0, 0.4, (40, len(shifts)))).round().clip(1, 5)

    people = np.ndenumerate(rated([-1, 0, 0, 0, 1]))
    rows = [f"i{item},{annotator.format(n=n, item=item)},{x:g}" for (item, n), x in people]
    reference = write("r.csv", "item,annotator,label\n" + "\n".join(rows))
    rows = [
        f"{name},i{item},{x:g}"
        for name, table in systems(rated).items()
        for (item, _), x in np.ndenumerate(table)
    ]
    predictions = write("m.csv", "system,item,label\n" + "\n".join(rows))
    return run("score", "ratings", "--reference", reference, "--predictions", predictions, "--json")


def page_of(printed):
    return scores_page([Result(**x) for x in printed.json["results"]])


def test_a_single_a_constant_and_a_shuffled_rating_rank_below_real_ones(run, write):
    def systems(rated):
        real = rated(np.linspace(-1, 1, 25))
        junk = {"single": np.full((40, 1), 3), "constant": np.full((40, 25), 3)}
        return junk | {"shuffled": np.roll(real, 7, axis=0), "real": real}

    tasks = page_of(simulated_scores(run, write, systems))
    for task in ("kl", "spearman", "pairwise_accuracy"):
        assert (tasks[task]["leader"]["result"]["subject"], tasks[task]["leader"]["tied"]) == (
            "real",
            [],
        )
    assert [x["name"] for x in tasks["kl"]["systems"] if x["too_few"]] == ["single"]
    assert tasks["kl"]["leader"]["result"]["measure"] == "kl_rescaled"


def test_no_trivial_system_predicts_disagreement_better_than_a_real_one(run, write):
    random = np.random.default_rng(0)
    spread = random.uniform(0.2, 1.5, (40, 1))
    people, real = random.normal(3, spread, (2, 40, 15)).round().clip(1, 5)
    tables = {
        "real": real,
        "single": np.full((40, 1), 3),
        "constant": np.tile(real[0], (40, 1)),
        "shuffled": np.roll(real, 7, axis=0),
    }
    rows = [f"i{item},p{n},{x:g}" for (item, n), x in np.ndenumerate(people)]
    reference = write("r.csv", "item,annotator,label\n" + "\n".join(rows))
    rows = [
        f"{name},i{item},{x:g}"
        for name, table in tables.items()
        for (item, _), x in np.ndenumerate(table)
    ]
    predictions = write("m.csv", "system,item,label\n" + "\n".join(rows))
    files = "--reference", reference, "--predictions", predictions
    printed = run("score", "ratings", *files, "--json")
    found = {name: printed.result("disagreement_spearman", name)["value"] for name in tables}
    assert (found["single"], found["constant"]) == (None, None)
    assert found["shuffled"] < 0.5 < found["real"]


def test_two_samples_of_one_system_cannot_be_told_apart(run, write):
    printed = simulated_scores(run, write, lambda rated: {x: rated(np.zeros(10)) for x in "ab"})
    assert [len(task["leader"]["tied"]) for task in page_of(printed).values()] == [1] * 4


def test_annotators_leanings_widen_the_interval_of_a_divergence(run, write):
    def systems(rated):
        return {"m": rated(np.ones(10))}

    five, many = (
        simulated_scores(run, write, systems, name).result("kl", "m")
        for name in ("p{n}", "p{n}-{item}")
    )
    assert five["value"] == pytest.approx(many["value"])
    assert five["high"] - five["low"] > 2 * (many["high"] - many["low"])
    assert "|random:items+annotators|" in five["signature"]
