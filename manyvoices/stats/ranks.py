"""Spearman's correlation and pairwise accuracy: how well one series follows another's order.

Spearman's is Pearson's correlation of the mid-ranks. NaN stands for a missing number.
"""

import numpy as np

from manyvoices.stats.arrays import Floats
from manyvoices.stats.categorical import distinct_rows, ranked
from manyvoices.stats.statistic import CORRELATION, SHARE, Estimate, Statistic, Undefined

_BLOCK = 2_000_000


def mid_ranks(values: Floats) -> Floats:
    """Returns mid-ranks scaled to lie around 0. Values are rounded so that equal ones tie."""
    place = ranked(values.round(9))[1]
    counts = np.bincount(place)
    return np.asarray((np.cumsum(counts) - counts / 2)[place] / len(values) - 0.5)


def spearman_by_row(a: Floats, b: Floats) -> Floats:
    """Gives 0 where a row of `b` is constant, and NaN where one of `a` is or a value is missing."""
    from scipy.stats import rankdata  # It is slow to import.

    x, y = (rankdata(each.round(9), axis=-1) - (each.shape[-1] + 1) / 2 for each in (a, b))
    xx, yy, xy = ((one * other).sum(axis=-1) for one, other in ((x, x), (y, y), (x, y)))
    with np.errstate(all="ignore"):
        return np.where(xx > 0, np.where(yy == 0, 0, (xy / np.sqrt(xx * yy)).clip(-1, 1)), np.nan)


def moments(a: Floats, b: Floats) -> Floats:
    """Returns each item's terms of the correlation. Resamples keep the whole sample's ranks."""
    both, parts = np.isfinite(a) & np.isfinite(b), np.zeros((6, len(a)))
    present, x, y = parts[:3]
    present[both], x[both], y[both] = 1, mid_ranks(a[both]), mid_ranks(b[both])
    parts[3:] = x * x, y * y, x * y
    return parts.T


def correlation(sums: Floats) -> Floats:
    x, y, xx, yy, xy = sums[1:] / sums[0]
    spreads = (xx - x * x) * (yy - y * y)
    return np.where(
        spreads > 1e-12 * xx * yy, np.clip((xy - x * y) / np.sqrt(spreads), -1, 1), np.nan
    )


def spearman(people: Floats, system: Floats, what: str) -> Estimate:
    parts = moments(people, system)
    n = int(parts[:, 0].sum())
    if n < 3:
        return Undefined(
            f"Fewer than three items have a {what} from both people and the system.", n
        )
    for whose, squares in (("People's", parts[:, 3]), ("The system's", parts[:, 4])):
        if not squares.any():
            return Undefined(f"{whose} {what} is the same for every item.", n)
    return Statistic(parts, correlation, n, CORRELATION)


def ordered_pairs(people: Floats, system: Floats, gap: float) -> Floats:
    """Counts, for each item, its pairs and those that the system orders as people do.

    Two items are a pair if people put them more than `gap` apart. A system's tie counts half.
    """
    both, parts = np.isfinite(people) & np.isfinite(system), np.zeros((len(people), 2))
    points = np.column_stack([people, system])[both].round(9)
    firsts, place = distinct_rows(*(ranked(column)[1] for column in points.T))
    points, times = points[firsts], np.bincount(place)
    sums, step = np.zeros((len(points), 2)), max(_BLOCK // max(len(points), 1), 1)
    for start in range(0, len(points), step):
        ours, theirs = (points[start : start + step, n, None] - points[:, n] for n in (0, 1))
        clear = abs(ours) > gap + 1e-8
        right = clear * (np.sign(ours) * np.sign(theirs) + 1) / 2
        sums[start : start + step] = np.column_stack([clear @ times, right @ times])
    parts[both] = sums[place]
    return parts


def pair_share(parts: Floats, reason: str) -> Estimate:
    """Returns the share of right pairs, from `ordered_pairs`. Its n is the number of pairs.

    A pair depends on two items, so to first order a resample moves the share twice as far as it
    moves the sums (Hoeffding, 1948).
    """
    pairs, right = parts.sum(axis=0)
    if not pairs:
        return Undefined(reason)
    share = right / pairs
    return Statistic(parts, lambda x: 2 * x[1] / x[0] - share, round(pairs / 2), SHARE)
