"""The model of Bradley and Terry (1952), fitted by Newton's method.

The log-odds that left wins are its strength less right's, plus the features' weighted sum.
A tie is half a win for each. The model assumes that one strength holds against every opponent.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from manyvoices.stats.arrays import Floats, Indices

# Points of rating for one unit of log-odds.
POINTS = 400 / math.log(10)
# The fit ends with a step that moves nothing by more than this, in log-odds.
TOLERANCE = 1e-6
# With no finite fit, the log-odds grow by about 1 a step. After 36, rounding would hide that.
MOST_STEPS = 30


@dataclass(frozen=True)
class Contests:
    """Rows of two systems, with how often the left one won and lost."""

    size: int
    left: Indices
    right: Indices
    won: Floats
    lost: Floats
    # Features × rows.
    features: Floats

    @classmethod
    def of(cls, wins: Floats) -> Self:
        """Makes a row for each pair that met."""
        left, right = np.nonzero(np.triu(wins + wins.T, 1))
        won, lost = wins[left, right], wins[right, left]
        return cls(len(wins), left, right, won, lost, np.empty((0, len(left))))

    def among(self, members: NDArray[np.bool_]) -> Self:
        """Keeps only these systems, and renumbers them."""
        if members.all():
            return self
        rows, places = members[self.left] & members[self.right], np.cumsum(members) - 1
        sides = places[self.left[rows]], places[self.right[rows]]
        size = int(members.sum())
        return type(self)(size, *sides, self.won[rows], self.lost[rows], self.features[:, rows])

    def odds(self, values: Floats) -> Floats:
        return values[self.left] - values[self.right] + values[self.size :] @ self.features

    def totals(self, weights: Floats) -> Floats:
        """Sums, for each system, the weights of its rows on the left minus those on the right."""
        ours, theirs = (np.bincount(x, weights, self.size) for x in (self.left, self.right))
        return (ours - theirs).astype(float)

    def information(self, weights: Floats) -> Floats:
        """Returns XᵀWX, plus a constant that fixes the mean, as only differences are identified."""
        size = self.size
        met = np.bincount(self.left * size + self.right, weights, size**2).reshape(size, size)
        matrix = np.empty((size + len(self.features),) * 2)
        matrix[:size, :size] = laplacian((met + met.T).astype(float)) + 1 / size
        for n, weighted in enumerate(self.features * weights, size):
            matrix[n] = matrix[:, n] = np.append(self.totals(weighted), self.features @ weighted)
        return matrix

    def groups(self) -> Indices:
        """Returns each system's strongly connected component in the graph of wins and ties."""
        beat = np.zeros((self.size, self.size), bool)
        won, lost = self.won > 0, self.lost > 0
        beat[self.left[won], self.right[won]] = beat[self.right[lost], self.left[lost]] = True
        # Most often they are all one group, and SciPy then need not be imported.
        if self.size and reached(beat, 0).all() and reached(beat.T, 0).all():
            return np.zeros(self.size, np.intp)

        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(sparse.csr_array(beat), connection="strong")[1])


def reached(beat: NDArray[np.bool_], start: int) -> NDArray[np.bool_]:
    """The systems to which a chain of wins leads from `start`, and that system itself."""
    found = latest = np.arange(len(beat)) == start
    while latest.any():
        latest = beat[latest].any(axis=0) & ~found
        found = found | latest
    return np.asarray(found)


def logistic(odds: Floats) -> Floats:
    """SciPy has this too, but importing it takes longer than rating a million votes."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-odds)))


def laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def fit(
    contests: Contests, start: Floats | None = None, prior: float = 0, tolerance: float = TOLERANCE
) -> Floats | None:
    """Returns log-odds strengths with mean 0, then the features' weights, or None if it diverges.

    `prior` is the precision of a normal prior on each. Without one, a finite fit needs all the
    systems to be in one group.
    """
    size, won, lost = contests.size, contests.won, contests.lost
    values = np.zeros(size + len(contests.features)) if start is None else start.copy()
    values[:size] -= values[:size].mean()

    def loss(at: Floats) -> float:
        odds = contests.odds(at)
        return float((won + lost) @ np.logaddexp(0, odds) - won @ odds + prior * at @ at / 2)

    for _ in range(MOST_STEPS):
        odds = contests.odds(values)
        chance, against = logistic(odds), logistic(-odds)
        surplus = won * against - lost * chance
        slope = np.append(contests.totals(surplus), contests.features @ surplus) - prior * values
        curve = contests.information((won + lost) * chance * against)
        curve.flat[:: len(curve) + 1] += prior
        try:
            step: Floats = np.linalg.solve(curve, slope).astype(float)
        except np.linalg.LinAlgError:
            return None
        if not np.isfinite(longest := np.abs(step).max()):
            return None
        if longest < tolerance:
            return values + step
        # A step that moves no row's log-odds by more than 1 is sure to improve the fit.
        while np.abs(contests.odds(step)).max(initial=0) > 1 and loss(values + step) > loss(values):
            step /= 2
        values += step
    return None
