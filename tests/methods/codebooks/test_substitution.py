import csv
from random import Random

import pytest
from scipy import stats

from manyvoices.errors import InputError
from manyvoices.model_labels.substitution import substitution
from manyvoices.results import Resampling


def verdict(labels, own, level="nominal", items=30, epsilon=0.1):
    """Of items that are all alike."""
    people = {str(n): dict(zip("abc", labels, strict=False)) for n in range(items)}
    return substitution("m", people, dict.fromkeys(people, own), level, epsilon, Resampling(20))


@pytest.fixture
def score(run, write):
    def score(models, *options):
        people = "".join(f"i{n},{who},{n % 2}\n" for n in range(30) for who in "ab") + "i0,c,0\n"
        humans, its = (
            write(name, f"item,annotator,label\n{rows}")
            for name, rows in (("people.csv", people), ("models.csv", models))
        )
        tables = ["--humans", humans, "--models", its]
        return run("score", "substitution", *tables, "--epsilon", 0.1, "--json", *options)

    return score


@pytest.mark.parametrize("name", ["wax", "mtbench", "cebab_stars"])
def test_the_samples_have_the_reference_values(run, data, name):
    folder = data / "substitution"
    lines = (folder / "expected.csv").read_text("utf-8").splitlines()
    rows = [x for x in csv.DictReader(lines) if x["dataset"] == name]
    options = [f"--{x}={folder / f'{name}_{x}.csv'}" for x in ("humans", "models")]
    options += ["--level", "interval" if rows[0]["score"] == "neg_rmse" else "nominal"]
    options += ["--epsilon", rows[0]["epsilon"], "--resamples", 50, "--json"]
    output = run("score", "substitution", *options)
    assert len(output.json["results"]) == 2 * len(rows)
    for row in rows:
        rate, advantage = (output.result(x, row["llm"]) for x in ("winning_rate", "advantage"))
        expected = float(row["winning_rate"]), float(row["advantage_prob"])
        assert (rate["value"], advantage["value"]) == pytest.approx(expected, abs=1e-6)
        assert advantage["low"] < advantage["value"] < advantage["high"]


def test_the_tests_agree_with_scipy():
    random, slips = Random(1), {"a": 0.05, "b": 0.1, "c": 0.2, "d": 0.3, "m": 0.15}
    people = {str(n): {x: random.random() < p for x, p in slips.items()} for n in range(80)}
    model = {item: own.pop("m") for item, own in people.items()}
    found = substitution("m", people, model, "nominal", 0.1, Resampling(0))

    def lead(item, person):
        others = [x for who, x in people[item].items() if who != person]
        theirs, its = others.count(people[item][person]), others.count(model[item])
        return (theirs >= its) - (its >= theirs)

    ps = [
        stats.ttest_1samp([lead(item, x) for item in people], 0.1, alternative="less").pvalue
        for x in "abcd"
    ]
    assert [x.p for x in found.people] == pytest.approx(ps)
    rejected = list(stats.false_discovery_control(ps, method="by") <= 0.05)
    assert [x.rejected for x in found.people] == rejected
    assert 0 < sum(rejected) < 4


@pytest.mark.parametrize(
    ("level", "labels", "own", "rates", "passes"),
    [
        ("nominal", "xxy", "y", [1, 1, 1], True),
        ("nominal", "xxy", "z", [0, 0, 1], False),
        ("interval", [0.1, 0.2], 0.3, [1, 0], True),
        ("set", [frozenset("xy"), frozenset("x")], frozenset("xz"), [1, 0], True),
        ("set", [frozenset(), frozenset()], frozenset("x"), [0, 0], False),
    ],
)
def test_a_tie_is_a_win_for_the_model(level, labels, own, rates, passes):
    found = verdict(labels, own, level)
    assert ([x.win_rate for x in found.people], found.passes) == (rates, passes)


@pytest.mark.parametrize(("labels", "reason"), [("x", "two people"), ("xx", "anybody has is 29")])
def test_too_little_gives_a_reason(labels, reason):
    found = verdict(labels, "x", items=29)
    assert (found.passes, found.people, found.skipped) == (None, [], len(labels))
    assert all(x.value is None and reason in x.reason for x in found.results)


def test_numbers_are_alike_across_the_tables(score):
    output = score("".join(f"i{n},m,{n % 2}.0\n" for n in range(30)))
    assert output.result("advantage", "m")["value"] == 1
    assert "under 30 usable items: 1 annotator." in output.err


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ("other,m,1\n", [], "models.csv: none of its items"),
        ("i0,m,\n", [], "models.csv: holds no labels"),
        ("i0,m,high\n", ["--level", "interval"], "models.csv, row 2"),
        ("i0,m,1\ni0,m,0\n", ["--repeats", "all"], "'m' judged an item twice"),
        ("i0,m,1\n", ["--epsilon", 10], "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(score, models, options, message):
    with pytest.raises(InputError, match=message):
        score(models, *options)
