"""Intervals allow for annotators, and a sample that cannot support one says so."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from analysis.report.forms.means import question_results
from analysis.report.forms.pooling import pool
from manyvoices.agreement.coefficients import coefficients
from manyvoices.agreement.groups import between_groups
from manyvoices.agreement.variables import CodedVariable
from manyvoices.model_labels.prevalence import SampleLabels, prevalence
from manyvoices.records import JudgementRecord, StageRecord, Variable
from manyvoices.results import Resampling, setting_of
from manyvoices.stats.alpha import alpha
from manyvoices.stats.annotator_bias import leaning_test
from manyvoices.stats.codes import CodesBuilder
from manyvoices.stats.intervals import NO_VARIATION, TOO_FEW
from manyvoices.stats.kappas import fleiss_kappa, gwet_ac
from manyvoices.stats.unitizing import MarkedText, unitizing_alpha


def form_results(rows, **question):
    judgements = [JudgementRecord(str(item), {"q": value}, who) for item, who, value in rows]
    settings = {"questions": [{"key": "q", "prompt": "Which?", **question}]}
    [pooled] = pool(StageRecord("s", "form", [], judgements, protocols=[settings]))
    return question_results(pooled, Resampling())


def codes_of(rows, level="nominal"):
    coder = CodesBuilder(level)
    for item, own in enumerate(rows):
        for annotator, value in enumerate(own):
            coder.add(f"{item:04}", f"{annotator:02}", value)
    return coder.codes()


def measured(codes, named=True):
    coded = CodedVariable("q", Variable("", codes.level), codes, named=named)
    return {x.measure: x for x in coefficients(coded, Resampling(200))}


@pytest.mark.parametrize(
    ("name", "items_only", "both"),
    [("ads/creativity", 0.051, 0.090), ("subjective/popquorn_labels", 0.038, 0.074)],
)
def test_annotators_widen_the_mean_of_public_ratings(data, name, items_only, both):
    with (data / f"{name}.csv").open(encoding="utf-8") as file:
        rows = [(x["item"], x["annotator"], float(x["label"])) for x in csv.DictReader(file)]
    firsts = {(item, who): value for item, who, value in reversed(rows)}
    for named, margin, random in ((True, both, "items+annotators"), (False, items_only, "items")):
        given = [(item, who if named else None, value) for (item, who), value in firsts.items()]
        [mean] = form_results(given, kind="number")
        # The margins were worked out separately. Student's t adds up to 4% to them.
        assert (mean.high - mean.low) / 2 == pytest.approx(margin, rel=0.05)
        assert setting_of(mean.signature, "random") == random


def test_a_unanimous_form_has_an_interval_only_if_its_scale_has_ends():
    rows = [(item, who, 5) for item in range(10) for who in "abc"]
    [on_scale], [unbounded] = form_results(rows, kind="scale"), form_results(rows, kind="number")
    # By the exact binomial interval, 30.85% of other items could be at the far end.
    assert (on_scale.low, on_scale.high) == pytest.approx((5 - 4 * 0.3085, 5), abs=1e-3)
    assert (unbounded.value, unbounded.low, unbounded.reason) == (5, None, NO_VARIATION)


@pytest.mark.parametrize(
    ("rows", "reason"), [(["xx", "yy"] * 10, NO_VARIATION), (["xx", "yy", "xy"], TOO_FEW)]
)
def test_perfect_or_scant_agreement_has_a_value_and_the_reason_for_no_interval(rows, reason):
    found = measured(codes_of(rows))
    for name in ("alpha", "fleiss_kappa", "cohen_kappa", "gwet_ac"):
        assert found[name].value is not None
        assert (found[name].low, found[name].reason) == (None, reason)
    assert found["raw_agreement"].low < 0.85


def test_the_command_says_why_a_value_has_no_interval(run, write):
    rows = "".join(f"{n},{who},{n % 2}\n" for n in range(10) for who in "ab")
    said = run("agree", write("t.csv", "item,annotator,label\n" + rows)).out
    assert f"No interval: {NO_VARIATION}" in said
    assert "Undefined" not in said


def test_only_named_annotators_are_random():
    random = np.random.default_rng(0)
    rows = random.normal(size=(80, 1)) + random.normal(size=(80, 4)) + np.array([0, 0, 0, 2])
    named, unnamed = (measured(codes_of(rows, "interval"), x) for x in (True, False))
    for name in ("alpha", "icc_1_1", "icc_1_k", "split_half_mean"):
        assert named[name].low < unnamed[name].low
        assert setting_of(named[name].signature, "random") == "items+annotators"
        assert setting_of(unnamed[name].signature, "random") == "items"


def test_items_judged_once_do_not_move_fleisss_kappa_or_gwets_ac():
    twice = ["xx", "xy", "yy", "yx", "yy", "xy"]
    for coefficient in (fleiss_kappa, gwet_ac):
        with_singles = coefficient(codes_of(twice + ["x"] * 500))
        assert with_singles.value == pytest.approx(coefficient(codes_of(twice)).value)


def test_a_group_test_gives_no_p_below_what_its_people_allow():
    codes, group = codes_of([[0] * 4 + [1] * 4] * 5, "interval"), np.repeat([0, 1], 4)
    # Eight people can be put in two groups of four in 35 ways.
    least = min(leaning_test(codes, group, 50, seed).p for seed in range(30))
    assert least == pytest.approx(1 / 35)


@pytest.mark.parametrize("figure", ["alpha", "between groups", "unitizing"])
def test_an_annotators_influence_is_what_leaving_them_out_does(figure):
    random = np.random.default_rng(1)
    rows = random.normal(size=(200, 1)) + random.normal(size=(200, 12)) * np.linspace(0.3, 2, 12)
    codes = codes_of(rows.round(), "interval")

    def without(left_out):
        kept = codes.only(codes.annotator != left_out)
        if figure == "alpha":
            return alpha(kept)
        if figure == "between groups":
            return between_groups(kept, [kept.only(kept.annotator % 2 == n) for n in (0, 1)])
        starts = (20 + 2 * rows[:40]).astype(int).tolist()
        marks = [{f"{n:02}": [(x, x + 9, "")] for n, x in enumerate(own)} for own in starts]
        kept = [{k: v for k, v in own.items() if int(k) != left_out} for own in marks]
        return unitizing_alpha([MarkedText(str(n), 50, own) for n, own in enumerate(kept)], [""])

    whole = without(-1)
    drops = np.array([whole.value - without(n).value for n in range(12)])
    assert whole.sampling_error().jackknife == pytest.approx(11 / 12 * drops @ drops, rel=0.2)
    assert replace(whole, influences=None).sampling_error().random == "items"


def test_coders_who_differ_widen_a_prevalence():
    random = np.random.default_rng(0)
    coder = np.arange(300) % 3
    human = (random.random(300) < np.array([0.1, 0.3, 0.5])[coder]) * 1.0
    given = ("a", human, (random.random(300) < 0.1 + 0.7 * human) * 1.0, human, {}, Resampling())
    fixed, sampled = (
        prevalence(*given),
        prevalence(*given, votes=SampleLabels(np.arange(300), coder, human)),
    )
    for narrow, wide in zip(fixed[:2], sampled[:2], strict=True):
        assert wide.value == narrow.value
        assert wide.high - wide.low > 2 * (narrow.high - narrow.low)
        assert setting_of(wide.signature, "random") == "items+annotators"
