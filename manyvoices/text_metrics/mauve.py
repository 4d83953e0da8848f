"""MAUVE (Pillutla et al., 2021): how far two sets of texts are spread alike, from 0 to 1.

The texts' embeddings are clustered together, which gives each set a histogram, P and Q. MAUVE is
the area under the curve of exp(-5 KL(Q‖R)) against exp(-5 KL(P‖R)), over mixtures R of the two.
"""

import numpy as np

from manyvoices.text.embeddings import Vectors

VARIANCE, SCALE, WEIGHTS, STARTS = 0.9, 5, 25, 5


def buckets(one: int, other: int) -> int:
    return max(2, round(min(one, other) / 10))


def mauve(one: Vectors, other: Vectors, seed: int) -> float:
    """Takes two sets of unit vectors, each in any order."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA

    both = np.vstack([one, other])
    count = min(buckets(len(one), len(other)), len(np.unique(both.round(5), axis=0)))
    if count == 1:
        return 1.0
    # Sorted, so that the random starts do not depend on the order of the texts.
    order = np.lexsort(both.round(5).T)
    points = PCA(VARIANCE, svd_solver="full").fit_transform(both[order])
    labels = KMeans(count, n_init=STARTS, random_state=seed % 2**32).fit_predict(points)
    first = order < len(one)
    p, q = (np.bincount(labels[x], minlength=count) / x.sum() for x in (first, ~first))
    return area(p, q)


def area(p: Vectors, q: Vectors) -> float:
    """Returns the area under the divergence curve of two histograms."""
    from scipy.special import rel_entr

    weights = np.linspace(1e-6, 1 - 1e-6, WEIGHTS)[:, None]
    mixed = weights * p + (1 - weights) * q
    x, y = (np.exp(-SCALE * rel_entr(own, mixed).sum(axis=1)) for own in (q, p))
    return min(float(np.trapezoid([1, *y[::-1], 0], [0, *x[::-1], 1])), 1.0)
