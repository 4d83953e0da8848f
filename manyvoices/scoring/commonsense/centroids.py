"""k-means, and two ways of letting the points choose k. Each gives groups of row numbers.

G-means (Hamerly and Elkan, 2003) splits a group in two while the Anderson–Darling test rejects that
it is normal along the line between the halves. X-means (Pelleg and Moore, 2000) splits where the
Bayesian information criterion of spherical Gaussians improves, and keeps the best that it met.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from manyvoices.text.embeddings import Vectors

Rows = NDArray[np.intp]

STARTS = 10
# Both tests need far more points than dimensions, so they see only the first principal components.
DIMENSIONS = 5
# The corrected statistic's critical value at the 5% level, with mean and variance estimated.
CRITICAL = 0.787
# X-means stops looking once it has this many groups, or half as many as there are points.
MOST = 20


def k_means(points: Vectors, k: int) -> list[Rows]:
    """Returns the best of several k-means++ starts, with under k groups if few points differ."""
    return _fit(points, min(k, len(np.unique(points.round(5), axis=0))), "k-means++", STARTS)


def g_means(points: Vectors) -> list[Rows]:
    points = _principal(points)
    groups = [_all(points)]
    while True:
        scores = _splits(points, groups, _non_normality)
        grown = _split(points, groups, {n: x for n, (y, x) in scores.items() if y > CRITICAL})
        if len(grown) <= len(groups):
            return groups
        groups = grown


def x_means(points: Vectors) -> list[Rows]:
    """Tries the best split even if none gains, as many groups can beat one where two do not."""
    points = _principal(points)
    tried = [groups := [_all(points)]]
    while len(groups) < min(MOST, len(points) // 2):
        scores = _splits(points, groups, lambda x, halves: _bic(x, halves) - _bic(x, [_all(x)]))
        chosen = {n: halves for n, (gain, halves) in scores.items() if gain > 0}
        if scores and not chosen:
            best = max(scores, key=lambda n: scores[n][0])
            chosen = {best: scores[best][1]}
        if len(groups := _split(points, groups, chosen)) <= len(tried[-1]):
            break
        tried.append(groups)
    return max(tried, key=lambda x: _bic(points, x)) if len(tried) > 1 else tried[0]


def _principal(points: Vectors) -> Vectors:
    from sklearn.decomposition import PCA

    if not np.ptp(points, axis=0).any():
        return points
    return np.asarray(PCA(min(DIMENSIONS, *points.shape), svd_solver="full").fit_transform(points))


def _splits(
    points: Vectors, groups: list[Rows], score: Callable[[Vectors, list[Rows]], float]
) -> dict[int, tuple[float, list[Rows]]]:
    """Scores halving each group of over two points, since two always look like two groups."""
    halved = {n: k_means(points[rows], 2) for n, rows in enumerate(groups) if len(rows) > 2}
    return {n: (score(points[groups[n]], x), x) for n, x in halved.items() if len(x) == 2}


def _split(points: Vectors, groups: list[Rows], halves: dict[int, list[Rows]]) -> list[Rows]:
    """Applies the splits, and then refits all the centres together."""
    parts = [rows[x] for n, rows in enumerate(groups) for x in halves.get(n, [_all(points[rows])])]
    return _fit(points, len(parts), _centres(points, parts), 1)


def _non_normality(points: Vectors, halves: list[Rows]) -> float:
    from scipy.special import log_ndtr

    one, other = _centres(points, halves)
    along, n = np.sort(points @ (one - other)), len(points)
    z = (along - along.mean()) / along.std(ddof=1)
    statistic = -n - np.mean(np.arange(1, 2 * n, 2) * (log_ndtr(z) + log_ndtr(-z[::-1])))
    return float(statistic * (1 + 4 / n - 25 / n**2))


def _bic(points: Vectors, groups: list[Rows]) -> float:
    (n, d), k, sizes = points.shape, len(groups), np.array([len(rows) for rows in groups])
    variance = max(_scatter(points, groups) / (d * (n - k)), 1e-12)
    likelihood = sizes @ np.log(sizes / n) - n * d / 2 * np.log(2 * np.pi * variance)
    return float(likelihood - d * (n - k) / 2 - k * (d + 1) / 2 * np.log(n))


def _fit(points: Vectors, k: int, start: str | Vectors, starts: int) -> list[Rows]:
    from sklearn.cluster import KMeans

    labels = KMeans(k, init=start, n_init=starts, tol=0, random_state=0).fit_predict(points)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _all(points: Vectors) -> Rows:
    return np.arange(len(points))


def _centres(points: Vectors, groups: list[Rows]) -> Vectors:
    return np.array([points[rows].mean(axis=0) for rows in groups])


def _scatter(points: Vectors, groups: list[Rows]) -> float:
    return float(sum(points[rows].var(axis=0).sum() * len(rows) for rows in groups))
