"""Intervals from a few annotators are wide enough, and stay within what their figure can be."""

import numpy as np
import pytest
from scipy import stats

from manyvoices.agreement.variables import CodedVariable
from manyvoices.model_labels.substitution import substitution
from manyvoices.progress import ProgressReporter
from manyvoices.records import Variable
from manyvoices.results import Resampling, error_of_mean, left_out_of_means, setting_of
from manyvoices.scoring.ratings.scoring import score_ratings
from manyvoices.stats.alpha import alpha
from manyvoices.stats.icc import iccs
from manyvoices.stats.intervals import intervals
from manyvoices.stats.split_half import split_halves
from tests.manyvoices.test_intervals import codes_of


def ratings(leanings, seed=0, items=60):
    random = np.random.default_rng(seed)
    noise = random.normal(0, 0.6, (items, len(leanings)))
    return (random.normal(3, 1, (items, 1)) + leanings + noise).round().clip(1, 5)


def scored(rows, systems):
    coded = CodedVariable("q", Variable("", "ordinal"), codes_of(rows, "ordinal"))
    found = score_ratings(coded, systems, Resampling(200), ProgressReporter())
    return {(x.measure, x.subject): x for x in found}


def test_a_mean_is_no_surer_than_a_t_interval_on_its_annotators_means():
    rows = ratings([-0.15, 0, 0.15])
    given = [(str(item), str(who), value) for (item, who), value in np.ndenumerate(rows)]
    parts = {str(item): value for item, value in enumerate(rows.mean(axis=1))}
    error, means = error_of_mean(parts, left_out_of_means(given)), rows.mean(axis=0)
    assert error.margin == pytest.approx(stats.t.ppf(0.975, 2) * stats.sem(means))
    assert error.p_value(error.margin) == pytest.approx(0.05)


def test_with_one_judge_an_item_chance_explains_as_much_as_the_items_variance():
    values = np.random.default_rng(0).normal(size=300)
    given = [(str(item), str(item % 3), value) for item, value in enumerate(values)]
    error = error_of_mean({item: value for item, _, value in given}, left_out_of_means(given))
    assert error.singles == pytest.approx(error.of_items, rel=0.01)


def test_three_annotators_give_alpha_two_degrees_of_freedom_and_an_interval_within_its_ends():
    for seed in range(10):
        found = alpha(codes_of(ratings([-0.5, 0, 0.5], seed), "interval"))
        low, high = intervals([found], 200, 0)[0].bounds
        assert found.sampling_error().degrees_of_freedom >= 2
        assert -1 < low < found.value < high < 1


def test_annotators_who_are_alike_do_not_widen_the_icc_of_a_mean():
    found = iccs(codes_of(ratings([0, 0, 0], items=300), "interval"))["icc_1_k"]
    assert found.sampling_error().standard_error < 1.5 * found.sampling_error(False).standard_error


def test_the_ceilings_on_ratings_allow_for_annotators():
    found = scored(ratings([-0.8, 0, 0.8]), {})
    for measure in ("spearman_ceiling", "pairwise_accuracy_ceiling"):
        assert setting_of(found[measure, None].signature, "random") == "items+annotators"


def test_the_baseline_allows_for_a_pool_that_moves_with_the_items():
    rows = ratings([0.6] * 3, items=400)
    counts = np.array([[np.sum(row == point) for point in range(1, 6)] for row in rows])

    def baseline(own):
        return stats.entropy(own + 1, own.sum(axis=0, keepdims=True) + 1, axis=1).mean()

    drops = np.array([baseline(np.delete(counts, n, axis=0)) for n in range(len(rows))])
    coded = CodedVariable("q", Variable("", "ordinal"), codes_of(rows, "ordinal"), named=False)
    found = score_ratings(coded, {}, Resampling(200), ProgressReporter())[0]
    assert found.value == pytest.approx(baseline(counts))
    margin = stats.t.ppf(0.975, 399) * np.sqrt(399 * drops.var())
    assert found.high - found.value == pytest.approx(margin, rel=0.1)


def test_scores_on_a_few_ratings_and_their_differences_stay_within_their_ends():
    rows = ratings([-1, 0, 1], items=6)
    systems = {
        name: {f"{n:04}": {"counts": {str(int(x)): 3}} for n, x in enumerate(own)}
        for name, own in (("a", rows[:, 1]), ("b", rows[::-1, 1]))
    }
    ends = {"kl": (0, np.inf), "kl_baseline": (0, np.inf), "spearman_difference": (-2, 2)}
    ends["pairwise_accuracy_difference"] = (-1, 1)
    found = [x for x in scored(rows, systems).values() if x.measure in ends]
    assert len(found) == 5
    for result in found:
        least, most = ends[result.measure]
        assert least <= result.low <= result.value <= result.high <= most


def test_a_stand_in_s_advantage_allows_for_each_person_as_part_of_the_yardstick():
    random = np.random.default_rng(0)
    rows = random.normal(0, 0.5, (400, 6)) + np.array([-0.9, -0.3, 0, 0.1, 0.4, 1.2])
    model = {str(n): value for n, value in enumerate(random.normal(0.5, 0.5, len(rows)))}

    def advantage(kept):
        people = {str(n): {str(x): row[x] for x in kept} for n, row in enumerate(rows)}
        return substitution("m", people, model, "interval", 0.1, Resampling()).results[1]

    drops = np.array([advantage({*range(6)} - {x}).value for x in range(6)])
    found = advantage(range(6))
    margin = stats.t.ppf(0.975, 5) * np.sqrt(5 * drops.var())
    # Wilson's interval draws the margin in, to stay between 0 and 1.
    assert (found.high - found.low) / 2 == pytest.approx(margin / np.hypot(1, 2 * margin), rel=0.1)


def test_the_reliability_of_spreads_allows_for_annotators():
    spread = split_halves(codes_of(ratings([-1, -0.5, 0, 0, 0.5, 1]), "ordinal"), seed=0).spread
    assert spread.sampling_error().random == "items+annotators"
