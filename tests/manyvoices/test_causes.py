"""A cause of low agreement is named when it is there, and seldom when it is not."""

import numpy as np
import pytest

from benchmarks.calibration.designs import Design
from benchmarks.calibration.diagnoses import SHARES, coded, diagnose, labels, ratings
from manyvoices.agreement.causes import APART, CONFUSED, UNCLEAR, VIEWS, causes
from manyvoices.results import Result

TEN = Design(10, busy=0)


def studies(design, items, runs):
    for seed in range(runs):
        random = np.random.default_rng(seed)
        yield design.assign(items, random), random


def test_leanings_are_not_found_in_a_small_study_of_people_who_are_alike():
    said = [
        diagnose(coded("ordinal", who, ratings(np.zeros(who.shape), random)))[VIEWS][0]
        for who, random in studies(Design(50, busy=5), 15, 40)
    ]
    assert said.count("yes") <= 2


def test_the_harshest_of_three_ordinary_people_is_not_blamed():
    for who, random in studies(Design(3, busy=0), 200, 5):
        found = diagnose(coded("ordinal", who, ratings(np.array([-0.9, 0, 0.2])[who], random)))
        assert (found[APART][0], found[VIEWS][0]) == ("no", "yes")


def test_somebody_far_harsher_than_nine_others_stands_apart():
    for who, random in studies(TEN, 300, 3):
        given = random.normal(size=(300, 1)) + random.normal(-3.0 * (who == 0), 0.5)
        assert diagnose(coded("interval", who, given))[APART][0] == "yes"


def test_one_of_three_who_answers_at_random_stands_apart():
    for who, random in studies(Design(3, busy=0), 200, 5):
        given = np.where(
            who == 0, random.integers(4, size=who.shape), labels(who.shape, random, SHARES)
        )
        assert diagnose(coded("nominal", who, given))[APART][0] == "yes"


def test_camps_are_found():
    for who, random in studies(TEN, 300, 5):
        given = labels(who.shape, random, [0.5, 0.5]) ^ (who < 5)
        assert "two camps, of 5 and 5 people" in diagnose(coded("nominal", who, given))[VIEWS][1]


def test_two_confused_labels_are_named_though_they_are_the_rarest():
    for who, random in studies(TEN, 400, 5):
        given = labels(who.shape, random, SHARES)
        given = np.where(given >= 2, random.integers(2, 4, who.shape), given)
        signs, evidence = diagnose(coded("nominal", who, given))[CONFUSED]
        assert signs == "yes"
        assert evidence.startswith("“label 2” against “label 3”")


@pytest.mark.parametrize(
    "guesses", [[0.25] * 4, SHARES, [0, 0, 0, 1]], ids=["even", "common", "vague"]
)
def test_no_pair_is_blamed_for_guesses_that_ignore_the_truth(guesses):
    said = []
    for who, random in studies(Design(3, busy=0), 500, 20):
        truth, guess = random.choice(4, (500, 1), p=SHARES), random.choice(4, who.shape, p=guesses)
        given = np.where(random.random(who.shape) < 0.7, truth, guess)
        said.append(diagnose(coded("nominal", who, given))[CONFUSED][0])
    assert said.count("yes") <= 1


@pytest.mark.parametrize(("high", "signs"), [(0.6, "yes"), (0.9, "unknown"), (None, "unknown")])
def test_a_question_is_called_unclear_only_if_the_interval_says_so(high, signs):
    [(who, random)] = studies(TEN, 20, 1)
    overall = [
        Result("alpha", None, 0.4, None, None, 20, None, ""),
        Result("self_alpha", None, 0.5, high and 0.1, high, 12, None, ""),
    ]
    study = coded("nominal", who, labels(who.shape, random, SHARES))
    assert causes(study, overall, [], [])[2][:2] == (UNCLEAR, signs)


def test_a_pair_that_makes_up_every_disagreement_is_named():
    [(who, random)] = studies(Design(3, busy=0), 40, 1)
    truth = np.arange(40)[:, None] % 4
    given = np.where(truth < 2, truth, random.integers(2, 4, who.shape))
    signs, evidence = diagnose(coded("nominal", who, given))[CONFUSED]
    assert (signs, "makes up 100% of the disagreements" in evidence) == ("yes", True)
