"""Chooses the pairs of systems whose next votes would do most to settle the ranking.

It is a greedy design on the normal approximation to the Bradley–Terry posterior.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from manyvoices.scoring.preferences.bradley_terry import Contests, fit, laplacian
from manyvoices.scoring.preferences.votes import Votes
from manyvoices.stats.arrays import Floats, Indices

# The precision of a normal prior on strengths, which keeps an unbeaten system's finite. Its
# standard deviation is 2 in log-odds, or 350 points.
PRIOR = 0.25
# In a larger round, each choice is of several votes.
_MOST_CHOICES = 1000


class _RoundPlan:
    """The pairs chosen so far, and which may come next."""

    def __init__(self, wins: Floats, first: Indices, second: Indices, room: Indices) -> None:
        self.first, self.second, self.room = first, second, room
        self.chosen: list[int] = []
        # Systems share a group if votes, cast or planned, link them.
        self.groups = Contests.of(wins + wins.T).groups()
        self.divided = True

    def best(self, merits: Floats) -> int:
        """Picks the pair with the most merit, among those that link two groups while any do."""
        allowed: NDArray[np.bool_] = self.room > 0
        if self.divided:
            linking = allowed & (self.groups[self.first] != self.groups[self.second])
            self.divided = bool(linking.any())
            allowed = linking if self.divided else allowed
        return int(np.where(allowed, merits, -np.inf).argmax())

    def add(self, pair: int, times: int) -> None:
        self.chosen += [pair] * times
        self.room[pair] -= times
        if self.divided:
            ours, theirs = self.groups[self.first[pair]], self.groups[self.second[pair]]
            self.groups[self.groups == theirs] = ours


def next_pairs(
    votes: Votes, number: int, room: Mapping[tuple[str, str], int], seed: int = 0
) -> list[tuple[str, str]]:
    """Returns `number` pairs with repeats, or as many as there is room for.

    `room` says how many more times each pair can be asked. The seed decides among equals.
    """
    pairs = sorted(pair for pair, times in room.items() if times > 0)
    pairs = [pairs[n] for n in np.random.default_rng(seed).permutation(len(pairs))]
    free = np.array([min(room[pair], number) for pair in pairs], np.intp)
    if (number := min(number, int(free.sum()))) <= 0:
        return []
    names = dict.fromkeys([*votes.systems, *(name for pair in pairs for name in pair)])
    places = {name: n for n, name in enumerate(names)}
    first, second = np.array([(places[a], places[b]) for a, b in pairs]).T
    wins = np.pad(votes.wins(), (0, len(names) - len(votes.systems)))
    planned = _RoundPlan(wins, first, second, free)
    if len(votes):
        _fill_by_uncertainty(planned, number, wins)
    else:
        _fill_evenly(planned, number)
    return [pairs[n] for n in planned.chosen]


def _fill_evenly(planned: _RoundPlan, number: int) -> None:
    """Asks every pair equally often, and then pairs of the systems that have had fewest."""
    while 0 < len(sweep := np.flatnonzero(planned.room)) <= number - len(planned.chosen):
        planned.chosen += sweep.tolist()
        planned.room[sweep] -= 1
        planned.divided = False
    sides, size = (planned.first, planned.second), len(planned.groups)
    counts = np.bincount(np.array(sides)[:, planned.chosen].ravel(), minlength=size).astype(float)
    planned.room = np.minimum(planned.room, 1)
    while len(planned.chosen) < number:
        planned.add(pair := planned.best(-counts[sides[0]] - counts[sides[1]]), 1)
        counts[[sides[0][pair], sides[1][pair]]] += 1


def _fill_by_uncertainty(planned: _RoundPlan, number: int, wins: Floats) -> None:
    """Picks the pairs that most lower the weighted sum of the differences' variances.

    The posterior is taken as normal, and each choice narrows it for the next.
    """
    from scipy.special import expit

    strengths = fit(Contests.of(wins), prior=PRIOR)
    assert strengths is not None, "With a prior there is always a fit."
    gaps = strengths[:, None] - strengths
    worth = expit(gaps) * expit(-gaps)
    precision = laplacian((wins + wins.T) * worth) + PRIOR * np.eye(len(wins))
    covariance = np.linalg.inv(precision).astype(float)
    # The diagonal counts for nothing, but must not be 0.
    variances = _of_differences(covariance) + np.eye(len(wins))
    exposure = covariance @ laplacian(uncertainty_weights(gaps, variances)) @ covariance

    first, second, batch = planned.first, planned.second, math.ceil(number / _MOST_CHOICES)
    # The variance of what one vote says about its pair's difference.
    noise = 1 / worth[first, second]
    spread, gain = (_of_differences(x)[first, second] for x in (covariance, exposure))
    while wanted := number - len(planned.chosen):
        pair = planned.best(gain / (noise / batch + spread))
        planned.add(pair, times := min(batch, wanted, int(planned.room[pair])))
        # Sherman and Morrison's update of the covariance, and what follows from it.
        total = noise[pair] / times + spread[pair]
        shift = (covariance[first[pair]] - covariance[second[pair]]) / total
        pull = exposure[first[pair]] - exposure[second[pair]] - gain[pair] * shift / 2
        covariance -= np.outer(shift, total * shift)
        exposure -= np.column_stack([shift, pull]) @ np.vstack([pull, shift])
        moved = shift[first] - shift[second]
        spread -= total * moved**2
        gain -= 2 * moved * (pull[first] - pull[second])


def uncertainty_weights(gaps: Floats, variances: Floats) -> Floats:
    """Returns systems × systems: how much it matters to know each difference better."""
    return np.exp(-(gaps**2) / (2 * variances)) / np.sqrt(variances)


def _of_differences(matrix: Floats) -> Floats:
    """Turns the strengths' covariances into the variance of each difference."""
    return np.asarray(np.add.outer(matrix.diagonal(), matrix.diagonal()) - 2 * matrix)
