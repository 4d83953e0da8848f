import numpy as np
import pandas as pd
import pytest
from scipy import stats

import manyvoices as mv
from manyvoices.errors import InputError
from manyvoices.inference import system_means

pytestmark = pytest.mark.filterwarnings("ignore::manyvoices.InputWarning")


def ratings(means=(0, 0, 3), inputs=12, people=3):
    random = np.random.default_rng(0)
    cells = [(i, s, p) for i in range(inputs) for s in range(len(means)) for p in range(people)]
    rows = [(i, "abc"[s], f"p{p}", means[s] + p / 2 + random.normal()) for i, s, p in cells]
    return pd.DataFrame(rows, columns=["input", "system", "annotator", "q"])


@pytest.mark.parametrize("name", ["simpeval_likert", "simpeval_slider"])
def test_every_figure_is_lme4s(data, name):
    expected = pd.read_csv(data / "systems/expected_lme4.csv").query("data == @name")
    score = expected.question.iloc[0]
    found = mv.score.systems(data / f"systems/{name}.csv", score=score, pairs=True)
    for row in expected.itertuples():
        is_pair = pd.notna(row.minus)
        measure = "mean_difference" if is_pair else "mean"
        subject = f"{row.system} − {row.minus}" if is_pair else row.system
        margin, result = stats.t.ppf(0.975, row.df) * row.se, found[measure, subject]
        ends = row.estimate - margin, row.estimate, row.estimate + margin
        assert (result.low, result.value, result.high) == pytest.approx(ends, abs=0.001)
        assert found[f"{measure}_se", subject].value == pytest.approx(row.se, abs=1e-4)
        assert found[f"{measure}_df", subject].value == pytest.approx(row.df, abs=0.01)
        if is_pair:
            ps = [found[x, subject].value for x in ("mean_p_uncorrected", "mean_p")]
            assert ps == pytest.approx([row.p, row.p_holm], abs=1e-4)


def test_systems_that_cannot_be_told_apart_share_a_rank():
    found = mv.score.systems(ratings(), score="q", pairs=True)
    ranks = {x.subject: (x.value, x.high) for x in found if x.measure == "rank"}
    assert ranks == {"c": (1, 1), "a": (2, 3), "b": (2, 3)}
    assert "'a' cannot be told apart from 'b'." in found.text()
    deviation = sum(x.value for x in found if x.measure == "variance") ** 0.5
    gap = found["mean_difference", "a - c"].value
    assert found["effect_size", "a - c"].value == pytest.approx(gap / deviation)
    assert "|terms:input+input:system+annotator+annotator:system|" in found["rank", "a"].signature
    assert "mean_p" not in mv.score.systems(ratings(), score="q")


def test_without_inputs_and_annotators_it_is_students_t_test():
    table = ratings((0, 0.5))[["system", "q"]]
    found = mv.score.systems(table, score="q", pairs=True)
    by_hand = stats.ttest_ind(*(own.q for _, own in table.groupby("system")))
    assert found["mean_p"].value == pytest.approx(by_hand.pvalue, rel=1e-3)
    assert "|terms:none|" in found["mean_p"].signature
    assert ["no column 'input'" in x for x in found.notes] == [True, False]


def test_other_names_and_missing_values_change_nothing():
    clean = mv.score.systems(ratings(), score="q")
    table = pd.concat([ratings(), ratings().head(2).assign(q="NA", system="d")])
    table.columns = ["Segment ID", "Model", "WorkerId", "Q"]
    found = mv.score.systems(table, score="Q")
    assert [x.value for x in found] == pytest.approx([x.value for x in clean], abs=1e-4)
    assert "left out 2 rows" in found.notes[0]


def test_one_system_has_a_mean_and_no_pairs():
    found = mv.score.systems(ratings([2]), score="q", pairs=True)
    assert found["mean"].low < 2.5 < found["mean"].high
    assert (found["rank"].value, "mean_p" in found) == (1, False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"q": lambda x: (x.system == "a") * 1}, system_means.NO_VARIATION),
        ({"input": 1}, system_means.ONE_INPUT),
        ({"annotator": lambda x: x.system}, system_means.ONE_ANNOTATOR_EACH),
    ],
)
def test_a_design_that_allows_no_test_gives_plain_means_and_the_reason(change, reason):
    table = ratings((0, 1)).assign(**change)
    found = mv.score.systems(table, score="q", pairs=True)
    assert found["mean", "a"].value == pytest.approx(table.query("system == 'a'").q.mean())
    assert (found["mean", "a"].low, found["mean_p"].value) == (None, None)
    assert found["mean_p"].reason == reason


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"score": "fluency"}, "no column 'fluency'.*score"),
        ({}, {"input": "sentence"}, "no column 'sentence'.*with.*input"),
        ({}, {"system": "q"}, "their own column"),
        ({"q": "good"}, {}, "'good' is not a number"),
        ({"q": ""}, {}, "no numbers under 'q'"),
        ({"system": ""}, {}, "has no system"),
        ({"system": range(108)}, {}, "at most 100"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        mv.score.systems(ratings().assign(**change), **{"score": "q"} | options)
