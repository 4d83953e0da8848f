"""Average linkage on dot products, in memory that grows only with the number of points.

The mean dot product between two groups is the dot product of their means, so no table of all pairs
is needed. Two groups that are each other's nearest can be merged at once, in any order, and the
result is that of merging the nearest pair first (Murtagh, 1983).
"""

import numpy as np

from manyvoices.scoring.commonsense.centroids import Rows
from manyvoices.text.embeddings import Vectors

# Bounds the memory of one block of similarities.
CELLS = 2_000_000


def average_linkage(points: Vectors, least: float) -> list[Rows]:
    """Returns groups of row numbers, merged until no mean dot product reaches `least`."""
    groups = _identical(points, least)
    means = points[[rows[0] for rows in groups]]
    nearest, similarity = np.zeros(len(groups), np.intp), np.zeros(len(groups))
    is_open = np.ones(len(groups), bool)
    changed = numbers = np.arange(len(groups))
    while is_open.any():
        step = max(CELLS // len(groups), 1)
        for start in range(0, len(changed), step):
            rows = changed[start : start + step]
            block = means[rows] @ means.T
            block[:, ~is_open] = block[np.arange(len(rows)), rows] = -np.inf
            nearest[rows], similarity[rows] = block.argmax(axis=1), block.max(axis=1)
        # Merging only averages similarities, so a group with no near neighbour never gets one.
        is_open &= similarity >= least
        can_merge = is_open & is_open[nearest]
        firsts = np.flatnonzero(can_merge & (nearest[nearest] == numbers) & (numbers < nearest))
        if not len(firsts) and can_merge.any():  # Ties can make a ring in which no two are mutual.
            firsts = np.where(can_merge, similarity, -np.inf).argmax(axis=0, keepdims=True)
        for first, second in zip(firsts, nearest[firsts], strict=True):
            sizes = len(groups[first]), len(groups[second])
            means[first] = np.average(means[[first, second]], axis=0, weights=sizes)
            groups[first], groups[second] = groups[first] + groups[second], []
        is_open[nearest[firsts]] = False
        changed = np.flatnonzero(is_open & (~is_open[nearest] | np.isin(nearest, firsts)))
    return [np.sort(rows) for rows in groups if rows]


def _identical(points: Vectors, least: float) -> list[list[int]]:
    """Groups equal points at the start, as they would otherwise be merged one in each round."""
    groups: dict[bytes | int, list[int]] = {}
    for number, point in enumerate(points):
        groups.setdefault(point.tobytes() if point @ point >= least else number, []).append(number)
    return list(groups.values())
