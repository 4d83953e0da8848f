"""Finds two labels that are mistaken for each other more often than any two would be by chance.

It is a z-test on the matrix of coincidences, with units assumed to be independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes


@dataclass(frozen=True)
class ConfusedPair:
    values: tuple[int, int]
    # The pair's share of all disagreements.
    share: float
    # The p after Bonferroni's correction for the number of pairs.
    p: float


def most_confused(codes: Codes) -> ConfusedPair | None:
    """Returns the pair with the strongest evidence, given three labels and a disagreement.

    Of the disagreements that involve a, too many must be with b, and the same the other way round.
    So a pair is not blamed for being common, or for one vague label that is confused with all.
    """
    codes = codes.pairable
    counts = codes.counts
    # As in alpha, a unit weighs by its values and not by its pairs.
    weighted = sparse.diags_array(1 / np.maximum(codes.sizes - 1, 1)) @ counts
    pairs = (weighted.T @ counts).toarray()
    agreement = (np.trace(pairs) - weighted.sum()) / max(len(codes.unit), 1)
    np.fill_diagonal(pairs, 0)
    if (used := np.count_nonzero(counts.sum(axis=0))) < 3 or not pairs.any():
        return None

    # Units × labels: the unit's disagreements that involve the label.
    involving = sparse.diags_array(codes.sizes) @ weighted - weighted * counts
    involving_squares = (involving * involving).sum(axis=0)[:, None]
    expected = _expected(counts.sum(axis=0) / len(codes.unit), agreement)
    observed_variance = (
        ((weighted * weighted).T @ (counts * counts)).toarray()
        - 2 * expected * ((weighted * involving).T @ counts).toarray()
        + expected**2 * involving_squares
    )
    # A few units can be alike by chance, so the variance is never taken below the binomial one.
    variance = np.maximum(observed_variance, expected * (1 - expected) * involving_squares)
    z = (pairs - expected * pairs.sum(axis=1, keepdims=True)) / np.sqrt(variance + 1e-12)
    z = np.where(pairs > 0, np.minimum(z, z.T), -np.inf)
    one, other = divmod(int(z.argmax()), len(z))
    p = min(float(ndtr(-z.max())) * used * (used - 1) / 2, 1)
    return ConfusedPair((one, other), float(2 * pairs[one, other] / pairs.sum()), p)


def _expected(shares: Floats, agreement: float) -> Floats:
    """Returns the share of the row label's disagreements that chance gives to each column.

    People who are unsure may pick evenly among the labels, or favour the common ones. Each pair
    gets whichever of the two expects more of it.
    """
    used = shares > 0
    luck = 1 / used.sum()
    guess = luck * (1 - np.sqrt(max(agreement - luck, 0) / (1 - luck)))
    known = np.maximum(shares - guess, 0)
    evenly = (known[:, None] + known + guess) * np.outer(used, used)
    tables = np.array([evenly, np.outer(shares, shares)]) * (1 - np.eye(len(shares)))
    return np.asarray((tables / (tables.sum(axis=2, keepdims=True) + 1e-300)).max(axis=0))
