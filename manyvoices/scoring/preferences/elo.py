"""Online Elo, which unlike the leaderboard depends on the order of the votes.

Each vote moves both ratings by k × (score − expected score), where the left system is expected to
score 1 / (1 + 10^((right − left) / 400)).
"""

import numpy as np
from numpy.typing import ArrayLike

from manyvoices.results import Resampling, Result, signature
from manyvoices.scoring.preferences.bradley_terry import logistic
from manyvoices.scoring.preferences.ranking import MEAN
from manyvoices.scoring.preferences.votes import Votes
from manyvoices.stats.arrays import Floats

# The greatest weight, the steepness, and the separability that has half of that weight.
ALPHA, BETA, THRESHOLD = 2, 6, 0.4
_UNSEEN = "It has no votes."


def elo(
    votes: Votes, k: float = 4, weights: Floats | None = None, measure: str = "elo"
) -> list[Result]:
    """Returns the ratings, best first. Each vote's weight multiplies its k."""
    ratings = [float(MEAN)] * len(votes.systems)
    steps = k * (np.ones(len(votes)) if weights is None else weights)
    columns = (map(x.item, range(len(x))) for x in (votes.left, votes.right, votes.score, steps))
    for left, right, score, step in zip(*columns, strict=True):
        change = step * (score - 1 / (1 + 10 ** ((ratings[right] - ratings[left]) / 400)))
        ratings[left] += change
        ratings[right] -= change
    settings = {"k": k, "start": MEAN, "order": "as-cast", "weighted": weights is not None}
    stamp = signature(measure, settings, Resampling(0))
    results = [
        Result(measure, name, x if n else None, None, None, n, None if n else _UNSEEN, stamp)
        for name, x, n in zip(votes.systems, ratings, votes.counts().tolist(), strict=True)
    ]
    return sorted(results, key=lambda x: np.inf if x.value is None else -x.value)


def separability_weights(deltas: ArrayLike) -> Floats:
    """α / (1 + exp(−β(δ − T))), after Ghosh et al. (2024). An unknown δ, as NaN, has weight 1."""
    weights = ALPHA * logistic(BETA * (np.asarray(deltas, float) - THRESHOLD))
    return np.where(np.isnan(weights), 1.0, weights)
