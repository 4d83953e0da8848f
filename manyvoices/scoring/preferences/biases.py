"""Position and length bias: how often the left output wins, and how often the longer one."""

import numpy as np
from numpy.typing import NDArray

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.results import Resampling, Result
from manyvoices.scoring.preferences.units import SamplingUnits, sampling_units
from manyvoices.scoring.preferences.votes import STYLES, Votes
from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import SHARE, Statistic, Undefined


def biases(votes: Votes, subject: str | None, resampling: Resampling) -> list[Result]:
    """Returns shares of the decided votes, with `longer_share` only if some lengths differ."""
    sampled, decided, left_won = sampling_units(votes), votes.score != 0.5, votes.score == 1
    shares = [("left_share", decided, left_won, "No vote has a winner.")]
    if votes.styles is not None and (longer := votes.styles[:, STYLES.index("length")]).any():
        reason = "No vote on outputs of different lengths has a winner."
        shares.append(("longer_share", decided & (longer != 0), left_won == (longer > 0), reason))
    wanted = [
        EstimateRequest(
            measure, subject, _share(sampled, counts, won) if counts.any() else Undefined(why)
        )
        for measure, counts, won, why in shares
    ]
    return estimate(wanted, {"ties": "left-out", "unit": sampled.settings["unit"]}, resampling)


def _share(sampled: SamplingUnits, counts: NDArray[np.bool_], won: NDArray[np.bool_]) -> Statistic:
    items, wins = sampled.items[counts].astype(np.int32), won[counts].astype(float)
    parts = np.column_stack([np.bincount(items, wins), np.bincount(items)])

    def influences(slopes: Floats) -> Influences:
        assert sampled.annotators is not None
        annotators, weights = sampled.annotators[counts], np.full(len(wins), 1 / len(wins))
        return Influences(items, annotators.astype(np.int32), slopes[0] * wins + slopes[1], weights)

    known = None if sampled.annotators is None else influences
    return Statistic(parts, lambda sums: sums[0] / sums[1], len(wins), SHARE, known, is_mean=True)
