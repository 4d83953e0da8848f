"""Percentile intervals for a Bradley–Terry fit, in which no resample is dropped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from analysis.preferences.units import Units
from analysis.results import Resampling
from annotation.preferences.fitting import TOLERANCE, Contests, fit
from annotation.preferences.votes import Floats

# Bounds the memory of one block of resamples.
_CELLS = 500_000
# The tolerance for a resample. What is left after a step of Newton's is about its square.
_ROUGHLY = 1e-3


@dataclass(frozen=True)
class Bounds:
    # For each value of the fit. Infinite where the resamples set no bound.
    low: Floats
    high: Floats
    # How many resamples had no finite fit.
    failed: int


def bounds(contests: Contests, values: Floats, units: Units, resampling: Resampling) -> Bounds:
    """`contests` has a row for each vote, and `values` is its fit."""
    found = np.array([_refit(x, values) for x in _resamples(contests, units, resampling)])
    # A value that a resample leaves unknown counts against both ends.
    unknown = np.isnan(found)
    low = np.quantile(np.where(unknown, -np.inf, found), 0.025, axis=0, method="lower")
    high = np.quantile(np.where(unknown, np.inf, found), 0.975, axis=0, method="higher")
    # Resamples that are all alike, as of nothing but ties, do not show certainty.
    alike = high < low + TOLERANCE
    low[alike], high[alike] = -np.inf, np.inf
    return Bounds(low, high, int(np.count_nonzero(~np.isfinite(found).all(axis=1))))


def _resamples(contests: Contests, units: Units, resampling: Resampling) -> Iterator[Contests]:
    won, lost, rows = contests.won, contests.lost, np.arange(len(contests.won))
    if not len(contests.features):  # Then all the votes on a pair can share a row.
        swapped, size = contests.left > contests.right, contests.size
        won, lost = np.where(swapped, lost, won), np.where(swapped, won, lost)
        first = np.minimum(contests.left, contests.right)
        pairs, rows = np.unique(
            first * size + np.maximum(contests.left, contests.right), return_inverse=True
        )
        left, right = np.divmod(pairs, size)
        contests = replace(contests, left=left, right=right, features=np.empty((0, len(pairs))))
    shape = len(contests.left), units.count
    parts = [
        sparse.csr_array((x[x > 0], (rows[x > 0], units.of[x > 0])), shape) for x in (won, lost)
    ]
    random, block = np.random.default_rng(resampling.seed), max(1, _CELLS // max(shape))
    for start in range(0, resampling.resamples, block):
        size = min(block, resampling.resamples - start)
        draws = random.integers(units.count, size=(size, units.count))
        weights = np.column_stack([np.bincount(x, minlength=units.count) for x in draws])
        for won, lost in zip(*((x @ weights).T.copy() for x in parts), strict=True):
            yield replace(contests, won=won, lost=lost)


def _refit(contests: Contests, whole: Floats) -> Floats:
    """Infinite for an unbeaten or winless system, and NaN for what else has no fit.

    If most systems are still in one group, that is fitted, and keeps the mean that it had.
    """
    size, groups = contests.size, contests.groups()
    members = groups == np.bincount(groups).argmax()
    values, kept = np.full(len(whole), np.nan), np.ones(len(whole), bool)
    if not members.all():
        sides = np.append(contests.left, contests.right)
        won = np.bincount(sides, np.append(contests.won, contests.lost), size) > 0
        lost = np.bincount(sides, np.append(contests.lost, contests.won), size) > 0
        values[:size] = np.select([won & ~lost, lost & ~won], [np.inf, -np.inf], np.nan)
        contests, kept[:size] = contests.among(members), members
    if 2 * contests.size > size and (found := fit(contests, whole[kept], 0, _ROUGHLY)) is not None:
        found[: contests.size] += whole[:size][members].mean()
        values[kept] = found
    return values
