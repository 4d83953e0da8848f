"""Measures how much disagreement comes from annotators' leanings and from their groups.

A leaning is a person's steady tendency to give higher values, or some labels, more than others do.
The tests permute annotators, never judgements, since one person's judgements are not independent.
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
    """Returns each entry's profile minus the mean profile of its unit."""
    means = codes.counts @ profiles / np.maximum(codes.sizes, 1)[:, None]
    return np.asarray(profiles[codes.value] - means[codes.unit])


def _by_annotator(codes: Codes, rows: Floats) -> Floats:
    entries = np.arange(len(codes.unit))
    shape = (len(codes.annotators), len(entries))
    return np.asarray(
        sparse.csr_array((np.ones(len(entries)), (codes.annotator, entries)), shape) @ rows
    )


def leaning_share(codes: Codes) -> float | None:
    """Returns the share of the variance within units that annotators' leanings explain.

    It is the sum of squares between annotators, minus its expected value if annotators were
    shuffled within units. It is corrected for each annotator being part of their unit's mean.
    """
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return None
    residual, sizes = residuals(codes, profiles), codes.sizes[codes.unit]
    squares, loads = (
        (residual**2).sum(axis=1),
        np.bincount(codes.annotator, None, len(codes.annotators)),
    )
    if squares.sum() < 1e-12 or loads.max() < 2:
        return None
    # The mean product of two of one person's residuals, which chance alone leaves at 0.
    products = (_by_annotator(codes, residual) ** 2).sum() - squares.sum()
    steady = products / (loads * (loads - 1)).sum()
    shrunk = 1 if len(codes.annotators) <= sizes.max() else np.mean((sizes - 1) / sizes)
    return float(np.clip(steady / squares.mean() / shrunk, 0, 1))


def two_sides(codes: Codes) -> Ints | None:
    """Assigns each annotator to side 0 or 1, or to -1 if they never differ from the others.

    The side is the sign of the first singular vector of the residuals, found by power iteration.
    """
    codes, profiles = codes.pairable, codes.profiles()
    if profiles is None or not len(codes.unit):
        return None
    residual, width = residuals(codes, profiles), profiles.shape[1]
    rows = (codes.unit[:, None].astype(int) * width + np.arange(width)).ravel()
    shape = (len(codes.sizes) * width, len(codes.annotators))
    matrix = sparse.csr_array((residual.ravel(), (rows, np.repeat(codes.annotator, width))), shape)
    # Without scaling, the noisiest annotator would form a side alone.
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
    """Tests whether the groups give systematically different answers to the same units."""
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
    """Tests whether people agree less with other groups than with their own."""
    first, second = codes.pairs(500_000)
    people, pair = np.unique([codes.annotator[first], codes.annotator[second]], return_inverse=True)
    one, other = pair.reshape(2, -1)
    distances = distance_for(codes).between(codes.value[first], codes.value[second])
    # One complex matrix sums, for each two people, distances (real) and pairs (imaginary).
    totals: Any = sparse.coo_array(
        ((distances + 1j)[one != other], (one[one != other], other[one != other])),
        (len(people) + 1,) * 2,
    )
    totals.sum_duplicates()

    def gap(arranged: Ints) -> float:
        own = totals.data[arranged[totals.row] == arranged[totals.col]].sum()
        rest = totals.data.sum() - own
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
    if len(sizes) < 2 or math.isnan(observed := statistic(group)):
        return None
    # Groups of one size can swap their names and give the same statistic.
    same = [*sizes.values(), *Counter(sizes.values()).values()]
    least = math.exp(sum(math.lgamma(n + 1) for n in same) - math.lgamma(len(group) + 1))
    if len(group) <= MOST_EXACT:
        permuted = [statistic(np.array(each)) for each in set(permutations(group.tolist()))]
    else:
        random = np.random.default_rng(seed)
        permuted = [
            observed,
            *(statistic(random.permutation(group)) for _ in range(resamples or 1000)),
        ]
    defined = [each for each in permuted if not math.isnan(each)]
    p = sum(each >= observed - 1e-9 * abs(observed) - 1e-12 for each in defined) / len(defined)
    # A sample of permutations can by chance give a p below the least possible one.
    return PermutationTest(max(p, least), least)
