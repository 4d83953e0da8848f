"""How often the left output wins, and the longer one."""

import numpy as np

from analysis.estimating import Wanted, estimate
from analysis.preferences.units import units
from analysis.results import Resampling, Result
from analysis.stats.statistic import SHARE, Statistic, Undefined
from annotation.preferences.votes import STYLES, Votes


def biases(votes: Votes, subject: str | None, resampling: Resampling) -> list[Result]:
    """Shares of the decided votes. `longer_share` is there only if some lengths differ."""
    resampled, decided, left_won = (
        units(votes, resampling.seed),
        votes.score != 0.5,
        votes.score == 1,
    )
    shares = [("left_share", decided, left_won, "No vote has a winner.")]
    if votes.styles is not None and (longer := votes.styles[:, STYLES.index("length")]).any():
        reason = "No vote on outputs of different lengths has a winner."
        shares.append(("longer_share", decided & (longer != 0), left_won == (longer > 0), reason))
    wanted = []
    for measure, counts, won, reason in shares:
        sums = [np.bincount(resampled.of, x, resampled.count) for x in (counts & won, counts)]
        share = Statistic(np.column_stack(sums), lambda x: x[0] / x[1], int(counts.sum()), SHARE)
        wanted.append(Wanted(measure, subject, share if share.n else Undefined(reason)))
    return estimate(wanted, {"ties": "left-out", **resampled.settings}, resampling)
