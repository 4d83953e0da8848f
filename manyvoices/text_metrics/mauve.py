"""MAUVE (Pillutla et al., 2021): how far two sets of texts are spread alike, from 0 to 1."""

import numpy as np

from manyvoices.text.embeddings import Vectors

VARIANCE, SCALE, WEIGHTS, STARTS = 0.9, 5, 25, 5


def buckets(one: int, other: int) -> int:
    return max(2, round(min(one, other) / 10))


def mauve(one: Vectors, other: Vectors, seed: int) -> float:
    """Of two sets of unit vectors, in any order."""
    from scipy.cluster.vq import kmeans, vq

    both = np.vstack([one, other])
    order = np.lexsort(both.round(5).T)
    points = _reduced(both[order])
    centres, _ = kmeans(points, buckets(len(one), len(other)), STARTS, seed=seed % 2**32)
    labels, first = vq(points, centres)[0], order < len(one)
    p, q = (np.bincount(labels[x], minlength=len(centres)) / x.sum() for x in (first, ~first))
    return area(p, q)


def area(p: Vectors, q: Vectors) -> float:
    """Under the divergence curve of two histograms."""
    from scipy.special import rel_entr

    weights = np.linspace(1e-6, 1 - 1e-6, WEIGHTS)[:, None]
    mixed = weights * p + (1 - weights) * q
    x, y = (np.exp(-SCALE * rel_entr(own, mixed).sum(axis=1)) for own in (q, p))
    return min(float(np.trapezoid([1, *y[::-1], 0], [0, *x[::-1], 1])), 1.0)


def _reduced(vectors: Vectors) -> Vectors:
    """The fewest principal components that hold enough of the variance."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    held = np.cumsum(variances[::-1])
    kept: Vectors = centred @ axes[:, ::-1][:, : np.argmax(held >= VARIANCE * held[-1]) + 1]
    return kept
