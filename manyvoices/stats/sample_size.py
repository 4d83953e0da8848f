"""How many independent answers bring an item's distribution near the true one.

For k categories, the chance that KL(sample ‖ truth) reaches ε with n answers is at most

    exp(-nε) (12 / π) Σ_{i=0}^{k-2} K_{i-1} (e √n / 2π)^i       (Mardia et al., 2020)
    exp(-nε) (e ε n / (k - 1))^(k-1), for ε > (k - 1) / n        (Agrawal, 2020)

where K_{-1} = 1, K_m = c_0 ⋯ c_m, c_0 = π, c_1 = 2 and c_m = c_{m-2} (m - 1) / m.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from manyvoices.errors import InputError

MAX_CATEGORIES = 10_000


@dataclass(frozen=True)
class SampleSizes:
    mardia: int
    agrawal: int
    # An approximation, which promises nothing with few answers or rare categories.
    chi_square: int

    @property
    def answers_needed(self) -> int:
        return min(self.mardia, self.agrawal)


def sample_sizes(categories: int, epsilon: float, delta: float) -> SampleSizes:
    from scipy.special import chdtri, logsumexp

    if not 2 <= categories <= MAX_CATEGORIES:
        raise InputError(f"categories is {categories}, but must be from 2 to {MAX_CATEGORIES:,}.")
    if not 1e-6 <= epsilon <= 100:
        raise InputError(f"epsilon is {epsilon:g}, but must be from 0.000001 to 100.")
    if not 0 < delta < 1:
        raise InputError(f"delta is {delta:g}, but must be above 0 and below 1.")
    free, c = categories - 1, [math.pi, 2.0]
    for m in range(2, free):
        c.append(c[m - 2] * (m - 1) / m)
    products = np.concatenate([[0], np.cumsum(np.log(c))])[:free]

    def mardia(n: int) -> float:
        terms = products + np.arange(free) * math.log(math.e * math.sqrt(n) / (2 * math.pi))
        return float(math.log(12 / math.pi) + logsumexp(terms) - n * epsilon)

    def agrawal(n: int) -> float:
        return (
            free * math.log(math.e * epsilon * n / free) - n * epsilon if n * epsilon > free else 0
        )

    chi_square = math.ceil(chdtri(free, delta) / (2 * epsilon))
    return SampleSizes(
        _least_sample_size(mardia, delta), _least_sample_size(agrawal, delta), chi_square
    )


def cost(judgements: int, seconds: float, hourly: float, fee_percent: float) -> float:
    return judgements * seconds / 3600 * hourly * (1 + fee_percent / 100)


def _least_sample_size(log_bound: Callable[[int], float], delta: float) -> int:
    """Bisects, which works because each bound only falls once it is below 1."""
    return 1 + bisect_left(range(1, 2**50), True, key=lambda n: log_bound(n) <= math.log(delta))
