"""The calibration study with few runs, which is enough to catch a method that has gone wrong."""

import pytest
from scipy.stats import binom

from benchmarks.calibration.__main__ import modules, rates
from benchmarks.calibration.designs import DESIGNS

RUNS = 20
# The worst that a figure may be. The manual has each one's own rate.
WORST_ERROR_RATE = 0.1


@pytest.mark.slow
@pytest.mark.parametrize("module", modules())
def test_intervals_hold_the_truth_and_tests_seldom_reject_it(module):
    found = [rate for rate in rates(module, DESIGNS[1], RUNS) if rate.runs]
    assert found
    for rate in found:
        errors = rate.runs - rate.hits if rate.kind == "coverage" else rate.hits
        assert errors <= binom.ppf(0.999, rate.runs, WORST_ERROR_RATE), rate
