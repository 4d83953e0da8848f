"""Rank correlations over all the cells of a large table, in many resamples, without sorting again.

A resample only changes how often each cell counts. So the cells are sorted once into a grid of bins
by their two ranks, and a resample is a weighted count for each bin. Two cells in one bin count as
tied, which moves every resample by nearly the same amount. That amount is measured on the table
itself and taken off. Scores with no more values than there are bins are treated exactly.
"""

import numpy as np

from manyvoices.meta_evaluation.levels import Coefficient, correlate_at_level, ratio
from manyvoices.stats.arrays import Floats, Indices

BINS = 256
# Up to this many cells, each resample is sorted.
MOST_SORTED_CELLS = 50_000


class BinnedRanks:
    def __init__(self, x: Floats, y: Floats, coefficient: Coefficient) -> None:
        present = np.isfinite(x)
        # Missing cells go into one more bin, which is left out.
        self._bins = np.full(x.size, BINS * BINS)
        self._bins[present.ravel()] = _bin_of(x[present]) * BINS + _bin_of(y[present])
        self._correlate = _kendall if coefficient == "kendall" else _spearman
        self._offset = 0.0
        exact = float(correlate_at_level(x, y, "global", coefficient))
        self._offset = exact - self.correlation(np.ones(x.shape[0]), np.ones(x.shape[1]))

    def correlation(self, systems: Floats, inputs: Floats) -> float:
        """The arguments say how often each system and each input was drawn."""
        counts = np.bincount(self._bins, np.outer(systems, inputs).ravel(), BINS * BINS + 1)
        return self._correlate(np.asarray(counts[:-1], float).reshape(BINS, BINS)) + self._offset


def _bin_of(scores: Floats) -> Indices:
    """Bins of about equal size, in the order of the scores. Equal scores share a bin."""
    _, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    if len(counts) <= BINS:
        return place
    mid_ranks = np.cumsum(counts) - counts / 2
    return (mid_ranks * BINS / len(scores)).astype(np.intp)[place]


def _below_minus_above(counts: Floats, axis: int = 0) -> Floats:
    return np.asarray(2 * counts.cumsum(axis) - counts - counts.sum(axis, keepdims=True))


def _kendall(counts: Floats) -> float:
    concordance = (counts * _below_minus_above(_below_minus_above(counts), 1)).sum()
    untied = [counts.sum() ** 2 - (counts.sum(axis) ** 2).sum() for axis in (0, 1)]
    return float(ratio(concordance, np.sqrt(untied[0] * untied[1])))


def _spearman(counts: Floats) -> float:
    rows, columns = counts.sum(1), counts.sum(0)
    a, b = _below_minus_above(rows), _below_minus_above(columns)  # Twice the centred mid-ranks.
    return float(ratio(a @ counts @ b, np.sqrt((rows @ a**2) * (columns @ b**2))))
