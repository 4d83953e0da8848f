import csv
import subprocess
import sys
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from benchmarks.aggregation import simulate
from manyvoices.errors import InputError
from manyvoices.stats import aggregation
from manyvoices.stats.aggregation import METHODS, aggregate

# Majority, crowd-kit's Dawid-Skene, and the authors' MACE.
REFERENCE = {
    "rte": (0.897, 0.928, 0.926),
    "bluebird": (0.759, 0.889, 0.861),
    "dog": (0.822, 0.843, 0.830),
    "web": (0.731, 0.829, 0.839),
    "weather": (0.853, 0.840, 0.857),
}
every_method = pytest.mark.parametrize("method", METHODS)


def dense(values):
    return np.unique(values, return_inverse=True)[1]


@cache
def public(data, name):
    """Item, annotator and label of each judgement, and each item's truth or else -1."""
    rows, known = (
        list(csv.reader((data / f"crowd/{name}_{part}.csv").read_text("utf-8").splitlines()))[1:]
        for part in ("labels", "truth")
    )
    item, annotator, label = np.array(rows).T
    number = {x: n for n, x in enumerate(np.unique(label))}
    known = {key: number[x] for key, x in known}
    truth = np.array([known.get(x, -1) for x in np.unique(item)])
    return dense(item), dense(annotator), dense(label), truth


def three_an_item(item, annotator, label, truth, seed):
    order = np.lexsort((np.random.default_rng(seed).random(len(item)), item))
    kept = order[np.arange(len(item)) - np.searchsorted(item[order], item[order]) < 3]
    return item[kept], dense(annotator[kept]), label[kept], truth


def crowd(seed, per=3, people=30, labels=3, shares=None, skill=(0.6, 0.9), spam=0, biased=0):
    """600 items. Spammers answer at random, and the biased mostly take label 1 for 0."""
    random = np.random.default_rng(seed)
    truth = random.choice(labels, 600, p=shares)
    item = np.repeat(np.arange(600), per)
    who, size = random.integers(people, size=len(item)), len(item)
    right = np.where(who < spam * people, 1 / labels, random.uniform(*skill, people)[who])
    error = random.integers(1, labels, size) * (random.random(size) > right)
    label = (truth[item] + error) % labels
    label[(who < biased * people) & (truth[item] == 1) & (random.random(size) < 0.8)] = 0
    return item, dense(who), label, truth


def accuracy(case, method):
    """A tie of t labels earns 1/t."""
    *judgements, truth = case
    posterior = aggregate(*judgements, max(truth.max(), case[2].max()) + 1, method).posterior
    best = np.isclose(posterior, posterior.max(axis=1, keepdims=True), rtol=0, atol=1e-12)
    return (best[np.arange(len(truth)), truth] / best.sum(axis=1))[truth >= 0].mean()


def gain(cases):
    return np.mean([accuracy(x, "auto") - accuracy(x, "majority") for x in cases])


@pytest.mark.parametrize("name", REFERENCE)
def test_the_methods_match_their_references(data, name):
    majority, *models = (accuracy(public(data, name), x) for x in METHODS[1:])
    assert majority == pytest.approx(REFERENCE[name][0], abs=0.0005)
    assert models == pytest.approx(REFERENCE[name][1:], abs=0.015)


def test_auto_is_accurate_on_the_public_sets(data):
    assert np.mean([accuracy(public(data, name), "auto") for name in REFERENCE]) >= 0.86


@pytest.mark.parametrize("name", REFERENCE)
def test_auto_keeps_up_with_the_majority(data, name):
    case = public(data, name)
    assert gain([case]) >= -0.01
    # One of bluebird's 108 items is nearly a point, so only a mean of many draws says anything.
    draws = 50 if name == "bluebird" else 5
    assert gain(three_an_item(*case, seed) for seed in range(draws)) >= -0.01


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ({"spam": 0.4, "per": 5}, 0.05),
        ({"biased": 0.5, "per": 5}, 0.05),
        ({"labels": 2, "shares": [0.9, 0.1]}, 0),
        ({"labels": 2, "shares": [0.9, 0.1], "skill": (0.85, 0.85)}, 0),
        ({"labels": 2, "shares": [0.9, 0.1], "skill": (0.9, 0.98), "spam": 0.3, "per": 5}, 0.03),
        ({"labels": 2, "shares": [0.8, 0.2], "skill": (0.9, 0.98), "biased": 0.5, "per": 5}, 0.03),
        ({"labels": 2, "shares": [0.9, 0.1], "skill": (0.55, 0.75), "per": 9}, 0.05),
        ({"labels": 2, "skill": (0.8, 0.8), "biased": 0.5, "per": 5}, 0.1),
        ({"labels": 10, "people": 300, "shares": [0.55] + [0.05] * 9}, 0.02),
        ({"people": 600}, -0.01),
        ({"labels": 30, "people": 100}, -0.01),
        ({"labels": 2, "skill": (0.7, 0.7)}, 0),
    ],
    ids=[
        "spammers",
        "biased",
        "rare",
        "rare, alike",
        "rare, spammers",
        "rare, biased",
        "rare, careless",
        "only biased",
        "skewed",
        "few each",
        "many labels",
        "all alike",
    ],
)
def test_auto_on_simulated_crowds(kind, least):
    assert gain(crowd(seed, **kind) for seed in range(10)) >= least


def test_auto_gives_the_votes_labels_when_annotators_are_alike():
    *rows, _ = crowd(0, labels=2, shares=[0.9, 0.1], skill=(0.85, 0.85))
    result = aggregate(*rows, 2)
    assert result.settings["chosen"] == "vote"
    assert (result.label == aggregate(*rows, 2, "majority").label).all()


def confidence(case, method="auto"):
    """The probability of each chosen label whose truth is known, and whether it is right."""
    *rows, truth = case
    result = aggregate(*rows, rows[2].max() + 1, method)
    probability = result.posterior[np.arange(len(truth)), result.label]
    assert probability == pytest.approx(result.posterior.max(axis=1))
    return probability[truth >= 0], (result.label == truth)[truth >= 0]


@pytest.mark.parametrize("method", ["auto", "dawid-skene", "mace"])
@pytest.mark.parametrize("name", REFERENCE)
def test_probabilities_are_calibrated_on_the_public_sets(data, name, method):
    probability, right = confidence(public(data, name), method)
    # The extremes are web, where the probabilities are too low, and dog, where they are too high.
    assert -0.11 < probability.mean() - right.mean() < 0.07
    assert right[probability >= 0.9].mean() > 0.87
    assert (~right[probability >= 0.99]).sum() <= 0.01 * (probability >= 0.99).sum()


@pytest.mark.parametrize("name", ["rte", "dog", "web", "weather"])
def test_probabilities_are_calibrated_with_three_judgements_an_item(data, name):
    """Bluebird misses by 11 points, as its annotators then have only eight judgements each."""
    draws = [confidence(three_an_item(*public(data, name), seed)) for seed in range(5)]
    probability, right = np.concatenate(draws, axis=1)
    assert -0.03 < probability.mean() - right.mean() < 0.08


def test_hard_items_that_mislead_everybody_lower_the_probability():
    """Each item has its own distribution of answers, drawn around that of its true label."""
    random = np.random.default_rng(0)
    truth, (item, annotator) = random.integers(4, size=600), np.divmod(np.arange(5400), 9)
    answers = np.array([random.dirichlet(0.25 + 1.25 * (np.arange(4) == x)) for x in truth])
    label = (random.random((5400, 1)) > answers.cumsum(axis=1)[item, :3]).sum(axis=1)
    probability, right = confidence((item, annotator, label, truth))
    assert right.mean() < 0.8
    assert probability.max() < 0.95
    assert probability.mean() - right.mean() < 0.1


def test_independent_judgements_still_give_confident_labels():
    probability, right = confidence(crowd(0, per=9, spam=0.4))
    assert probability.mean() == pytest.approx(right.mean(), abs=0.02)
    assert (probability >= 0.99).mean() > 0.4
    assert right[probability >= 0.99].mean() >= 0.99


@every_method
def test_competence_estimates_accuracy(method):
    item, annotator, label, truth = simulate(10_000, 40, 4, seed=0)
    actual = np.bincount(annotator, label == truth[item]) / np.bincount(annotator)
    found = aggregate(item, annotator, label, 4, method).competence
    assert np.abs(found - actual).mean() < (0.05 if method == "majority" else 0.02)


@every_method
def test_the_order_of_rows_changes_nothing(method):
    rows = np.array(crowd(0, per=2)[:3])
    first = aggregate(*rows, 3, method, {4: 1, 2: 0})
    second = aggregate(*np.random.default_rng(0).permutation(rows, axis=1), 3, method, {2: 0, 4: 1})
    np.testing.assert_equal(vars(first), vars(second))


@every_method
def test_ties_are_drawn_by_the_seed(method):
    rows = np.repeat(np.arange(200), 2), np.arange(400), np.tile([1, 3], 200)
    first, again, other = (aggregate(*rows, 4, method, seed=x).label for x in (0, 0, 1))
    assert list(first) == list(again) != list(other)
    assert np.bincount(first) == pytest.approx([0, 100, 0, 100], abs=25)


def test_the_majority_counts_repeats_and_shares_ties():
    result = aggregate([0, 0, 0, 1, 1], [0, 0, 1, 0, 1], [0, 0, 1, 0, 1], 2, "majority")
    np.testing.assert_allclose(result.posterior, [[2 / 3, 1 / 3], [0.5, 0.5]])
    assert result.competence == pytest.approx([2.5 / 3, 0.5 / 2])


@every_method
def test_gold_is_fixed_even_to_a_label_that_nobody_gave(method):
    result = aggregate([0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 1, 1], 3, method, {0: 2})
    assert result.posterior[0].tolist() == [0, 0, 1]
    assert (result.label[0], result.settings["gold"]) == (2, 1)


@pytest.mark.parametrize("method", ["auto", "dawid-skene", "mace"])
def test_gold_overturns_a_mistaken_majority(method):
    random = np.random.default_rng(0)
    truth, (item, annotator) = random.integers(2, size=300), np.divmod(np.arange(1500), 5)
    label = truth[item] ^ (annotator < 3) ^ (random.random(1500) < 0.05)
    assert np.mean(aggregate(item, annotator, label, 2, method).label == truth) < 0.1
    result = aggregate(item, annotator, label, 2, method, dict(enumerate(truth[:10])))
    assert np.mean(result.label == truth) > 0.9
    assert result.competence[:3].max() < 0.2 < 0.8 < result.competence[3:].min()


@every_method
@pytest.mark.parametrize(
    ("item", "annotator", "label", "labels", "expected"),
    [
        ([0], [0], [0], 1, [0]),
        ([0, 0, 1, 1], [0, 1, 0, 1], [2, 2, 2, 2], 4, [2, 2]),
        ([0, 1, 2, 3], [0, 0, 0, 0], [0, 1, 1, 2], 3, [0, 1, 1, 2]),
        ([0, 0, 0, 1, 1, 1], range(6), [0, 0, 1, 1, 1, 0], 2, [0, 1]),
        (range(50), range(50), [0] * 45 + [1] * 5, 2, [0] * 45 + [1] * 5),
        (range(500), [0] * 500, [0] * 450 + [1] * 50, 2, [0] * 450 + [1] * 50),
    ],
    ids=["one row", "one label", "one annotator", "one each", "no overlap", "one, skewed"],
)
def test_thin_data(method, item, annotator, label, labels, expected):
    result = aggregate(item, annotator, label, labels, method)
    assert result.label.tolist() == expected
    assert result.posterior.shape == (len(expected), labels)
    assert result.posterior.sum(axis=1) == pytest.approx(1)
    assert ((result.competence >= 0) & (result.competence <= 1)).all()


@every_method
def test_unused_labels_change_nothing(method):
    item, annotator, label, _ = crowd(0)
    wide = aggregate(item, annotator, label * 2 + 1, 9, method).posterior
    assert (wide[:, 1:6:2] == aggregate(item, annotator, label, 3, method).posterior).all()
    assert wide.sum(axis=1) == pytest.approx(1)


def test_the_settings_say_when_nothing_could_be_compared():
    assert "majority" in aggregate([0, 1], [0, 1], [0, 1], 2, "mace").settings["fallback"]
    assert "fallback" not in aggregate([0, 0], [0, 1], [0, 1], 2, "mace").settings


def test_thousands_of_labels_stay_small():
    *rows, truth = simulate(10_000, 500, 3000, seed=0)
    with pytest.raises(InputError, match=r"too much memory for [\d,]+ different labels"):
        aggregate(*rows, 3000, "dawid-skene")
    tracemalloc.start()
    result = aggregate(*rows, 3000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * result.posterior.nbytes
    assert "mace alone" in result.settings["fallback"]
    assert np.mean(result.label == truth) > 0.9


def test_running_out_of_iterations_is_reported(monkeypatch):
    rows = simulate(2000, 20, 3, seed=0)[:3]
    assert aggregate(*rows, 3).converged
    monkeypatch.setattr(aggregation, "ITERATIONS", 2)
    assert not aggregate(*rows, 3).converged


def test_refusals():
    with pytest.raises(InputError, match="Did you mean 'mace'"):
        aggregate([0], [0], [0], 1, "mase")
    with pytest.raises(InputError, match="no judgements"):
        aggregate([], [], [], 2)
    with pytest.raises(InputError, match="10,000 items with 10,000 different labels"):
        aggregate(range(10_000), [0] * 10_000, range(10_000), 10_000, "majority")


def test_django_is_not_imported():
    code = "import sys, manyvoices.stats.aggregation; sys.exit('django' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
