import numpy as np
import pytest

from benchmarks.prevalence import coverage
from manyvoices.errors import InputError
from manyvoices.model_labels.prevalence import prevalence
from manyvoices.results import Resampling


def estimated(human, model, rest, resamples=1000):
    arrays = (np.array(x, dtype=float) for x in (human, model, rest))
    return prevalence("code", *arrays, {}, Resampling(resamples))


def figures(row):
    return [row[name] for name in ("value", "low", "high")]


@pytest.fixture
def score(run, write):
    def score(rows):
        table = write("labels.csv", "id,person,Model\n" + "".join(f"i,{x}\n" for x in rows))
        return run("score", "prevalence", table, "--human", "person", "--model", "Model", "--json")

    return score


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mistral", [0.340220, 0.290074, 0.390366]), ("gpt4o", [0.358486, 0.315181, 0.401791])],
)
def test_the_sample_has_the_reference_values(run, data, name, expected):
    table = data / "codebook" / "prevalence.csv"
    output = run("score", "prevalence", table, "--human", "human", "--model", name, "--json")
    assert figures(output.result("prevalence")) == pytest.approx(expected, abs=1e-6)
    people = figures(output.result("prevalence_people"))
    assert people == pytest.approx([0.3, 0.210183, 0.389817], abs=1e-6)
    assert output.result("prevalence_uncorrected")["low"] is None
    assert [x["n"] for x in output.json["results"]] == [711, 100, 711]


def test_with_no_sample_there_is_only_the_uncorrected_figure():
    corrected, people, uncorrected = estimated([], [], [1, 0, 0, 0])
    assert (corrected.value, people.value, uncorrected.value) == (None, None, 0.25)
    assert "random sample" in corrected.reason
    assert all(x.reason for x in estimated([], [], []))


def test_one_item_or_no_resamples_give_no_interval():
    for found in (estimated([1], [1], [0, 1]), estimated([1, 0] * 9, [1, 0] * 9, [1, 0], 0)):
        assert all(x.value is not None and x.low is x.high is None for x in found)


@pytest.mark.parametrize(("model", "rest"), [([1, 0], []), ([0.1, 0.1], [0.1]), ([0, 1], [1, 1])])
def test_a_model_that_adds_nothing_leaves_people_alone(model, rest):
    corrected, people, _ = estimated([1, 0] * 10, model * 10, rest)
    assert (corrected.value, corrected.low, corrected.n) == (0.5, people.low, 20)


def test_a_sample_of_one_kind_has_an_exact_interval():
    none, every = (estimated([x] * 50, [0, 1] * 25, [0, 1])[0] for x in (0, 1))
    assert (none.low, none.high) == pytest.approx((0, 1 - 0.025 ** (1 / 50)))
    assert (every.low, every.high) == pytest.approx((0.025 ** (1 / 50), 1))
    assert "interval:clopper-pearson" in none.signature


def test_a_model_that_was_never_wrong_in_the_sample_may_be_wrong_elsewhere():
    found = estimated([1, 0] * 25, [1, 0] * 25, [1, 0] * 50_000)[0]
    assert 1 - 0.025 ** (1 / 50) < found.high - found.value < 0.08
    assert "interval:widened" in found.signature


def test_the_estimate_stays_a_share():
    found = estimated([0.5, 1] * 10, [0, 0.5] * 10, [1] * 2000)[0]
    assert found.low < found.value == found.high == 1


@pytest.mark.parametrize("truth", [0.01, 0.05])
@pytest.mark.parametrize("quality", [(0.7, 0.6), (0.85, 1)])
def test_the_interval_covers_a_rare_code(truth, quality):
    assert coverage(truth, 100, *quality, trials=200) >= 0.95


def test_words_and_shares_are_numbers(score):
    output = score(["Yes,TRUE", "no,0.25", '"0,5",1.0', " ,false"])
    assert output.result("prevalence_people")["value"] == 0.5
    assert output.result("prevalence_uncorrected")["value"] == 2.25 / 4


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["a|b,a", "(none),", "a,b | a", ",c"], {"a": 2 / 3, "b": 1 / 3, "c": 0}),
        (["1.0,1", "2.0,3", ",2"], {"1": 0.5, "2": 0.5, "3": 0}),
    ],
)
def test_other_labels_give_a_result_for_each_code(score, rows, expected):
    found = [x for x in score(rows).json["results"] if x["measure"] == "prevalence_people"]
    assert {x["subject"]: x["value"] for x in found} == pytest.approx(expected)


@pytest.mark.parametrize("gap", ["NA", "nan", "<NA>"])
def test_a_missing_value_among_peoples_numbers_is_outside_the_sample(score, gap):
    rows = ["1,1", "0,1", "0,0", "{},0", "{},1"]
    with_gaps, plain = (score([row.format(cell) for row in rows]).json for cell in (gap, ""))
    assert with_gaps == plain


def test_a_code_that_the_model_never_gives_is_pointed_out(score):
    assert "never gives people's 'b.'" in score(["a,a", "b.,b"]).err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1,1", "maybe,0"], "row 3: 'person' is 'maybe', which is not 1 or 0"),
        (["1,1", ",35"], "row 3: 'model' is '35'"),
        (["1,1", "1,1", ",0", "2,2"], "row 5: 'person' is '2'"),
        (["1,1", ","], "row 3: 'model' is empty"),
        (["a,a", "NA,b"], "row 3: 'person' is 'NA', which would count as a code"),
        (["a,x", "b,y"], "none in common"),
        (["1,", "0,"], "the column 'model' is empty"),
    ],
)
def test_bad_labels_are_refused(score, rows, message):
    with pytest.raises(InputError, match=rf"labels\.csv.*{message}"):
        score(rows)
