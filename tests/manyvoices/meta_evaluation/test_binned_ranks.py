import numpy as np
import pytest

from manyvoices.meta_evaluation import bootstrap
from manyvoices.meta_evaluation.levels import correlate_at_level
from manyvoices.results import Resampling


def tables(decimals):
    random = np.random.default_rng(0)
    people = random.normal(size=(12, 1)) + random.normal(size=(12, 300))
    metric = np.maximum(people + random.normal(size=people.shape), 0)
    gaps = random.random(people.shape) < 0.1
    return [np.where(gaps, np.nan, table.round(decimals)) for table in (metric, people)]


def drawn(x, y, coefficient):
    options = "global", coefficient, "both", Resampling(20), lambda share: None
    return bootstrap.bootstrap_correlations(x, y, *options)


@pytest.mark.parametrize("coefficient", ["kendall", "spearman"])
@pytest.mark.parametrize(("decimals", "tolerance"), [(1, 1e-12), (6, 0.001)])
def test_binned_resamples_match_sorted_ones(monkeypatch, coefficient, decimals, tolerance):
    x, y = tables(decimals)
    exact = drawn(x, y, coefficient)
    monkeypatch.setattr(bootstrap, "MOST_SORTED_CELLS", 0)
    assert drawn(x, y, coefficient) == pytest.approx(exact, abs=tolerance)


def test_pearsons_resamples_are_those_of_the_copied_cells():
    x, y = tables(6)
    systems, inputs = np.array([[0, 0, *range(2, 12)]]), np.arange(300)[None] // 2
    cells = np.ix_(systems[0], inputs[0])
    copied = correlate_at_level(x[cells], y[cells], "global", "pearson")
    assert bootstrap._of_moments(x, y, systems, inputs) == pytest.approx([copied])
