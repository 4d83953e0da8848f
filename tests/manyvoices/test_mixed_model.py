import numpy as np
import pandas as pd
import pytest

from manyvoices.stats import crossed_effects
from manyvoices.stats.mixed_model import fit_mixed_model


def simulated(systems=3, inputs=40, per_output=3, people=20):
    random = np.random.default_rng(0)
    input = np.repeat(np.arange(inputs), systems * per_output)
    system = np.tile(np.repeat(np.arange(systems), per_output), inputs)
    who = random.integers(people, size=len(input))
    score = 0.2 * system + random.normal(0, 0.7, len(input))
    score += random.normal(0, 0.4, inputs)[input] + random.normal(0, 0.4, people)[who]
    score += random.normal(0, 0.4, (inputs, systems))[input, system]
    score += random.normal(0, 0.3, (people, systems))[who, system]
    return score, system, input, who


@pytest.mark.parametrize("name", ["simpeval_likert", "simpeval_slider"])
def test_estimates_errors_and_freedom_are_lme4s(data, name):
    expected = pd.read_csv(data / "systems/expected_lme4.csv", keep_default_na=False).query(
        "data == @name"
    )
    table = pd.read_csv(data / f"systems/{name}.csv")
    system, names = pd.factorize(table["system"])
    others = (pd.factorize(table[column])[0] for column in ("input", "annotator"))
    model = fit_mixed_model(table[expected.question.iloc[0]].to_numpy(float), system, *others)
    for row in expected.itertuples():
        first = names.get_loc(row.system)
        found = (
            model.difference(first, names.get_loc(row.minus)) if row.minus else model.mean(first)
        )
        assert found[:2] == pytest.approx((row.estimate, row.se), abs=1e-4)
        assert found.degrees_of_freedom == pytest.approx(row.df, abs=0.01)
    assert (model.variances["input"] == 0) == (name == "simpeval_slider")


def test_with_one_rating_an_output_and_no_annotators_it_is_the_paired_t_test():
    score, system, input, _ = simulated(systems=2, per_output=1)
    model, gaps = fit_mixed_model(score, system, input, None), score[1::2] - score[::2]
    assert list(model.variances) == ["input", "residual"]
    by_hand = gaps.mean(), gaps.std(ddof=1) / 40**0.5, 39
    assert model.difference(1, 0) == pytest.approx(by_hand, rel=1e-3)


def test_a_condition_between_people_is_tested_against_the_people():
    random = np.random.default_rng(1)
    who, item = np.divmod(np.arange(12 * 30), 30)
    score = random.normal(size=12)[who] + random.normal(size=30)[item] + random.normal(size=360)
    model = fit_mixed_model(score, who % 2, item, who)
    assert "annotator:system" not in model.variances
    assert model.difference(0, 1).degrees_of_freedom == pytest.approx(10, abs=0.5)


def test_the_method_for_large_models_agrees_with_the_exact_one(monkeypatch):
    exact = fit_mixed_model(*simulated())
    monkeypatch.setattr(crossed_effects, "MOST_FACTORISED", 0)
    monkeypatch.setattr(crossed_effects, "_PROBED_WORK", 360 * 40)
    probed = fit_mixed_model(*simulated())
    assert (exact.is_exact, probed.is_exact) == (True, False)
    assert probed.difference(0, 1)[:2] == pytest.approx(exact.difference(0, 1)[:2], abs=0.002)


def test_scores_that_never_vary_within_a_system_give_no_model():
    _, system, input, who = simulated()
    assert fit_mixed_model(system * 1.0, system, input, who) is None
