"""Finds two camps of annotators, who agree among themselves and differ from each other.

The camps are found on half of the items and tested on the other half, so that the search does not
bias the test.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from manyvoices.agreement.groups import between_groups
from manyvoices.inference.estimates import value_of
from manyvoices.stats import annotator_bias
from manyvoices.stats.alpha import alpha
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import disagreement, distance_for

# Each camp must agree this much better within than across, on this many items.
LEAST_GAP, FEWEST_ITEMS = 0.15, 25


@dataclass(frozen=True)
class Camps:
    people: tuple[int, int]
    within: tuple[float, float]
    between: float


def find_camps(codes: Codes, level: float) -> Camps | None:
    """Returns the camps if they are significant at this level."""
    searched = np.random.default_rng(0).random(len(codes.items))[codes.item_of[codes.unit]] < 0.5
    if (side := annotator_bias.two_sides(codes.only(searched))) is None:
        return None
    rest = codes.only(~searched & (side[codes.annotator] >= 0))
    camps = [rest.only(side[rest.annotator] == n) for n in (0, 1)]
    measured = [*map(alpha, camps), between_groups(rest, camps)]
    one, other, between = map(value_of, measured)
    if one is None or other is None or between is None:
        return None
    if min(x.n for x in measured) < FEWEST_ITEMS or min(one, other) - between < LEAST_GAP:
        return None
    people = int((side == 0).sum()), int((side == 1).sum())
    return Camps(people, (one, other), between) if _p_value(rest, camps) < level else None


def _p_value(codes: Codes, camps: list[Codes]) -> float:
    """Tests that pairs across the camps are further apart than those within, in both camps."""
    distance, sums = distance_for(codes), []
    for subset in (codes, *camps):
        pairs = subset.sizes * (subset.sizes - 1) / np.maximum(codes.sizes - 1, 1)
        by_unit = pairs * disagreement(subset, distance), pairs
        sums.append(np.array([np.bincount(codes.item_of, x) for x in by_unit]))
    means, influences = [], []
    for distances, pairs in (sums[0] - sums[1] - sums[2], *sums[1:]):
        means.append(distances.sum() / pairs.sum())
        influences.append((distances - means[-1] * pairs) / pairs.sum())
    errors = [np.linalg.norm(influences[0] - within) + 1e-12 for within in influences[1:]]
    return float(ndtr((np.array(means[1:]) - means[0]) / errors).max())
