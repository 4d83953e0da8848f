import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score

from manyvoices.results import Resampling, mean_result
from manyvoices.stats.divergence import kl, sampling_kl, uniform_kl
from manyvoices.stats.partitions import adjusted_rand


@pytest.mark.parametrize(("smooth", "expected"), [(True, 0.478627), (False, 0.527426)])
def test_kl_gives_the_worked_example(smooth, expected):
    assert kl([50, 30, 20, 0], [4, 0, 3, 3], smooth) == pytest.approx(expected, abs=1e-6)


def test_the_baseline_is_the_uniform_distribution():
    assert uniform_kl([50, 30, 20, 0]) == pytest.approx(entropy([51, 31, 21, 1], [1] * 4))


def test_the_ceiling_is_the_expected_kl_of_a_sample():
    people = [3, 1, 0]
    exact = 0.75 * kl(people, [1, 0, 0]) + 0.25 * kl(people, [0, 1, 0])
    assert sampling_kl(people, 1, np.random.default_rng(0)) == pytest.approx(exact, abs=0.015)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 5)), min_size=1))
def test_weighted_adjusted_rand_equals_scikit_learn_on_repeated_elements(elements):
    first, second, weights = zip(*elements, strict=True)
    theirs = adjusted_rand_score(np.repeat(first, weights), np.repeat(second, weights))
    ours = adjusted_rand(elements)
    # Where no disagreement was possible, scikit-learn says 1.
    assert (1 if ours is None else ours) == pytest.approx(theirs)


def test_adjusted_rand_is_undefined_when_both_made_one_cluster():
    assert adjusted_rand([("a", "x", 2), ("a", "x", 3)]) is None


def test_intervals_cover_the_true_mean_about_as_often_as_they_claim():
    samples = np.random.default_rng(1).normal(size=(400, 60))
    found = [mean(values) for values in samples]
    assert 0.91 < np.mean([x.low < 0 < x.high for x in found]) < 0.98


def test_an_interval_needs_two_values_and_ignores_their_order():
    assert mean([1]).low is mean([1, 2], resamples=0).low is None
    assert mean([1, 5, 2, 9]).low == pytest.approx(mean([9, 2, 5, 1]).low)


def mean(values, resamples=1000):
    parts = {str(n): value for n, value in enumerate(values)}
    return mean_result("mean", None, parts, {}, Resampling(resamples), "")
