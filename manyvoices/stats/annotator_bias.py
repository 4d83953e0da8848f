"""Whether disagreement belongs to people: to their own leanings, or to the groups they are in.

A group test permutes annotators, never judgements, since one person's judgements are alike.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy import sparse

from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import distance_for

# Up to this many annotators, every arrangement is tried.
MOST_EXACT = 7


@dataclass(frozen=True)
class PermutationTest:
    p: float
    # The least p that so few annotators could give.
    least: float


def residuals(codes: Codes, profiles: Floats) -> Floats:
    """Each entry's profile, less the mean of its unit."""
    means = codes.counts @ profiles / np.maximum(codes.sizes, 1)[:, None]
    return np.asarray(profiles[codes.value] - means[codes.unit])


def _by_annotator(codes: Codes, rows: Floats) -> Floats:
    entries = np.arange(len(codes.unit))
    shape = (len(codes.annotators), len(entries))
    return np.asarray(
        sparse.csr_array((np.ones(len(entries)), (codes.annotator, entries)), shape) @ rows
    )


def leaning_share(codes: Codes) -> float | None:
    """The share of the variance within units that steady differences between people explain.

    It is the sum of squares between annotators, less what it would be were their names shuffled
    within each unit. Leaving each annotator in their unit's mean shrinks it, which is made good.
    """
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return None
    off, sizes = residuals(codes, profiles), codes.sizes[codes.unit]
    squares, given = (off**2).sum(axis=1), np.bincount(codes.annotator, None, len(codes.annotators))
    if squares.sum() < 1e-12 or given.max() < 2:
        return None
    # The mean product of two of one person's residuals, which chance alone leaves at 0.
    products = (_by_annotator(codes, off) ** 2).sum() - squares.sum()
    steady = products / (given * (given - 1)).sum()
    shrunk = 1 if len(codes.annotators) <= sizes.max() else np.mean((sizes - 1) / sizes)
    return float(np.clip(steady / squares.mean() / shrunk, 0, 1))


def two_sides(codes: Codes) -> Ints | None:
    """Parts the annotators in two, by the main way in which they depart from others together.

    That is the sign of the first singular vector of their residuals. -1 is for those with none.
    """
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return None
    off, width = residuals(codes, profiles), profiles.shape[1]
    rows = (codes.unit[:, None].astype(int) * width + np.arange(width)).ravel()
    shape = (len(codes.sizes) * width, len(codes.annotators))
    matrix = sparse.csr_array((off.ravel(), (rows, np.repeat(codes.annotator, width))), shape)
    # Scaled alike, or the noisiest annotator would be a side alone.
    sizes = np.sqrt((matrix * matrix).sum(axis=0))
    matrix, direction = (
        matrix / np.maximum(sizes, 1e-12),
        np.random.default_rng(0).normal(size=shape[1]),
    )
    matrix = sparse.csr_array(matrix)
    for _ in range(50):
        direction = matrix.T @ (matrix @ direction)
        direction /= max(abs(direction).max(), 1e-300)
    return np.where(sizes > 1e-12, direction > 0, -1).astype(np.int32)


def leaning_test(codes: Codes, group: Ints, resamples: int, seed: int) -> PermutationTest | None:
    """Do the groups give other answers to the same units, on the whole?"""
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return None
    given = np.bincount(codes.annotator, None, len(group))
    sums = _by_annotator(codes, residuals(codes, profiles))

    def between(arranged: Ints) -> float:
        sizes = np.maximum(np.bincount(arranged, given[given > 0]), 1)
        return float(sum((np.bincount(arranged, x) ** 2 / sizes).sum() for x in sums[given > 0].T))

    return _permutation_test(between, group[given > 0], resamples, seed)


def agreement_test(codes: Codes, group: Ints, resamples: int, seed: int) -> PermutationTest | None:
    """Do people agree less with other groups than with their own?"""
    first, second = codes.pairs(500_000)
    people, pair = np.unique([codes.annotator[first], codes.annotator[second]], return_inverse=True)
    one, other = pair.reshape(2, -1)
    apart = distance_for(codes).between(codes.value[first], codes.value[second])
    # Summed for each two people. A real part of distance, and an imaginary one of pairs.
    met: Any = sparse.coo_array(
        ((apart + 1j)[one != other], (one[one != other], other[one != other])),
        (len(people) + 1,) * 2,
    )
    met.sum_duplicates()

    def gap(arranged: Ints) -> float:
        own = met.data[arranged[met.row] == arranged[met.col]].sum()
        rest = met.data.sum() - own
        return (
            float(rest.real / rest.imag - own.real / own.imag)
            if own.imag and rest.imag
            else math.nan
        )

    return _permutation_test(gap, group[people], resamples, seed)


def _permutation_test(
    statistic: Callable[[Ints], float], group: Ints, resamples: int, seed: int
) -> PermutationTest | None:
    sizes = Counter(group.tolist())
    if len(sizes) < 2 or math.isnan(found := statistic(group)):
        return None
    # Groups of one size can swap their names and give the same statistic.
    same = [*sizes.values(), *Counter(sizes.values()).values()]
    least = math.exp(sum(math.lgamma(n + 1) for n in same) - math.lgamma(len(group) + 1))
    if len(group) <= MOST_EXACT:
        others = [statistic(np.array(each)) for each in set(permutations(group.tolist()))]
    else:
        random = np.random.default_rng(seed)
        others = [found, *(statistic(random.permutation(group)) for _ in range(resamples or 1000))]
    defined = [each for each in others if not math.isnan(each)]
    p = sum(each >= found - 1e-9 * abs(found) - 1e-12 for each in defined) / len(defined)
    # Random arrangements can by chance hold the observed one less often than all of them do.
    return PermutationTest(max(p, least), least)
