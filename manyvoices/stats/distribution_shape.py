"""Describes each unit's distribution by its entropy, its spread and its shape.

The shapes are rules of thumb and not tests. A unit is "agreed" if three quarters gave one answer
or, on a scale of five points or more, two neighbouring ones. On a scale it has "camps" if a quarter
or more stand on each side of a point that has at most half the lower peak. Among labels, camps are
two labels with 30% each and 85% together. Any other unit is "diffuse".
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import disagreement, distance_for

# Fewer answers than this cannot show a shape.
FEWEST_ANSWERS = 5
# A longer scale is cut into this many bands, so that its gaps are not taken for valleys.
BANDS = 5


@dataclass(frozen=True)
class DistributionShapes:
    # The entropy is in nats.
    entropy: Floats
    # The sample standard deviation; NaN for labels with no order, or a single value.
    spread: Floats
    # The mean distance between two answers, which says how contested a unit is.
    apart: Floats
    # agreed, camps, diffuse, or "" with too few answers.
    shape: NDArray[Any]


def distribution_shapes(codes: Codes) -> DistributionShapes:
    sizes = codes.sizes
    shares = sparse.diags_array(1 / np.maximum(sizes, 1)) @ codes.counts
    terms = shares.copy()
    terms.data = -terms.data * np.log(terms.data)
    agreed, camps = _on_a_scale(codes, shares) if codes.ordered else _among_labels(shares)
    apart = disagreement(codes, distance_for(codes))
    shape = np.select([agreed, camps], ["agreed", "camps"], "diffuse")
    shown = (sizes >= FEWEST_ANSWERS) & (not codes.of_marks)
    return DistributionShapes(
        abs(terms.sum(axis=1)), _spread(codes), apart, np.where(shown, shape, "")
    )


def _spread(codes: Codes) -> Floats:
    if not codes.ordered:
        return np.full(len(codes.sizes), np.nan)
    return means_and_spreads(codes.unit, codes.values[codes.value], len(codes.sizes))[1]


def means_and_spreads(unit: NDArray[Any], x: Floats, units: int) -> tuple[Floats, Floats]:
    sizes = np.bincount(unit, minlength=units)
    with np.errstate(all="ignore"):
        means = np.bincount(unit, x, units) / sizes
        squares = np.bincount(unit, (x - means[unit]) ** 2, units)
        return means, np.where(sizes > 1, np.sqrt(squares / (sizes - 1)), np.nan)


def _among_labels(shares: Any) -> tuple[Any, Any]:
    units = np.repeat(np.arange(shares.shape[0]), np.diff(shares.indptr))
    falling = np.append(shares.data[np.lexsort((-shares.data, units))], [0, 0])
    starts, widths = shares.indptr[:-1], np.diff(shares.indptr)
    first, second = falling[starts] * (widths > 0), falling[starts + 1] * (widths > 1)
    return first >= 0.75 - 1e-9, (second >= 0.3 - 1e-9) & (first + second >= 0.85 - 1e-9)


def _on_a_scale(codes: Codes, shares: Any) -> tuple[Any, Any]:
    values = codes.values
    if len(values) < 3:
        return _among_labels(shares)
    if len(values) > 7:
        # One wild measurement must not squeeze all the others into one band.
        low, high = np.percentile(values[codes.value], [2, 98])
        if codes.is_scale or low == high:
            low, high = values[[0, -1]]
        band = np.clip((values - low) / (high - low) * BANDS, 0, BANDS - 1).astype(int)
        shares = shares @ sparse.csr_array((np.ones(len(band)), (np.arange(len(band)), band)))
    p = shares.toarray()
    camps = np.zeros(len(p), dtype=bool)
    for valley in range(1, p.shape[1] - 1):
        below, above = p[:, :valley], p[:, valley + 1 :]
        both = np.minimum(below.sum(axis=1), above.sum(axis=1)) >= 0.25 - 1e-9
        camps |= both & (
            2 * p[:, valley] <= np.minimum(below.max(axis=1), above.max(axis=1)) + 1e-9
        )
    near = p[:, 1:] + p[:, :-1] if p.shape[1] >= 5 else p
    return near.max(axis=1) >= 0.75 - 1e-9, camps
