"""k-means, and two ways of letting the points choose k. Each gives groups of row numbers.

G-means (Hamerly and Elkan, 2003) splits a group in two while the Anderson–Darling test rejects that
it is normal along the line between the halves. X-means (Pelleg and Moore, 2000) splits while the
Bayesian information criterion of spherical Gaussians improves.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from annotation.embeddings import Vectors

Rows = NDArray[np.intp]

STARTS = 10
# Both tests need far more points than dimensions, so they see only the first principal components.
DIMENSIONS = 5
# The corrected statistic's critical value at the 5% level, with mean and variance estimated.
CRITICAL = 0.787
_MOST_STEPS = 100


def k_means(points: Vectors, k: int) -> list[Rows]:
    """The tightest of some seeded starts by k-means++. Fewer than k if fewer points differ."""
    random = np.random.default_rng(0)
    found = [_settle(points, _start(points, k, random)) for _ in range(STARTS)]
    return min(found, key=lambda groups: round(_scatter(points, groups), 9))


def g_means(points: Vectors) -> list[Rows]:
    return _grow(principal(points), _not_normal)


def x_means(points: Vectors) -> list[Rows]:
    return _grow(principal(points), lambda x, halves: _bic(x, halves) > _bic(x, [_all(x)]))


def principal(points: Vectors) -> Vectors:
    left, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray((left * lengths)[:, :DIMENSIONS])


def _grow(points: Vectors, splits: Callable[[Vectors, list[Rows]], bool]) -> list[Rows]:
    """From one group. After each round of splitting, all the centres settle together."""
    groups = [_all(points)]
    while True:
        parts = []
        for rows in groups:
            # Two points always look like two groups.
            halves = k_means(points[rows], 2) if len(rows) > 2 else []
            split = len(halves) == 2 and splits(points[rows], halves)
            parts += [rows[half] for half in halves] if split else [rows]
        settled = _settle(points, _centres(points, parts))
        if len(settled) <= len(groups):
            return groups
        groups = settled


def _not_normal(points: Vectors, halves: list[Rows]) -> bool:
    from scipy.special import log_ndtr

    one, other = _centres(points, halves)
    along, n = np.sort(points @ (one - other)), len(points)
    z = (along - along.mean()) / along.std(ddof=1)
    statistic = -n - np.mean(np.arange(1, 2 * n, 2) * (log_ndtr(z) + log_ndtr(-z[::-1])))
    return bool(statistic * (1 + 4 / n - 25 / n**2) > CRITICAL)


def _bic(points: Vectors, groups: list[Rows]) -> float:
    (n, d), k, sizes = points.shape, len(groups), np.array([len(rows) for rows in groups])
    variance = max(_scatter(points, groups) / (d * (n - k)), 1e-12)
    likelihood = sizes @ np.log(sizes / n) - n * d / 2 * np.log(2 * np.pi * variance)
    return float(likelihood - d * (n - k) / 2 - k * (d + 1) / 2 * np.log(n))


def _start(points: Vectors, k: int, random: np.random.Generator) -> Vectors:
    chosen, far = [int(random.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < k:
        far = np.minimum(far, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if far.max() < 1e-10:
            break
        chosen.append(int(random.choice(len(points), p=far / far.sum())))
    return points[chosen]


def _settle(points: Vectors, centres: Vectors) -> list[Rows]:
    """Lloyd's algorithm. A centre that loses all its points is dropped."""
    labels = np.full(len(points), -1)
    for _ in range(_MOST_STEPS):
        before, labels = labels, ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        if (labels == before).all():
            break
        centres = _centres(points, groups)
    return groups


def _all(points: Vectors) -> Rows:
    return np.arange(len(points))


def _centres(points: Vectors, groups: list[Rows]) -> Vectors:
    return np.array([points[rows].mean(axis=0) for rows in groups])


def _scatter(points: Vectors, groups: list[Rows]) -> float:
    return float(sum(points[rows].var(axis=0).sum() * len(rows) for rows in groups))
