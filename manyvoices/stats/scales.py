"""Finds the scale that some ratings were given on: whole numbers, or halves, quarters and so on."""

import math
from fractions import Fraction

import numpy as np

from manyvoices.stats.arrays import Floats

# Numbers that need more points than this are measurements, and not ratings on a scale.
MOST_POINTS = 101
# A point may be a hundredth, or a third that was written as 0.3333.
_FINEST, _ROUNDING = 100, 5e-5


def scale_points(numbers: Floats) -> Floats | None:
    """Every point from the least of these rising numbers to the greatest, used or not.

    Whole numbers are one apart, and others as far apart as they all allow. None if no scale fits.
    """
    if not 0 < len(numbers) <= MOST_POINTS or abs(numbers).max() >= 2**31:
        return None
    exact = [Fraction(x).limit_denominator(_FINEST) for x in numbers.tolist()]
    if len(set(exact)) < len(exact) or abs(np.array(exact, float) - numbers).max() > _ROUNDING:
        return None
    parts = math.lcm(*(x.denominator for x in exact))
    offsets = [int((x - exact[0]) * parts) for x in exact]
    step = 1 if parts == 1 else math.gcd(*offsets)
    if not step or offsets[-1] // step >= MOST_POINTS:
        return None
    points = [float(exact[0] + Fraction(x, parts)) for x in range(0, offsets[-1] + 1, step)]
    for number, offset in zip(numbers.tolist(), offsets, strict=True):
        points[offset // step] = number  # A label must keep the digits that it was given with.
    return np.array(points)
