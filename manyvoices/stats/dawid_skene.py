"""The model of Dawid and Skene (1979), fitted by expectation maximisation.

An item's true label is k with chance p[k], and annotator a then answers l with chance c[a, k, l]:

    P(the item is k) ∝ p[k] × the product over its judgements (a, l) of c[a, k, l]

p and c are expected counts plus pseudo-counts, normalised. The model assumes one true label an
item, judgements that are independent given that label, and equally hard items.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from manyvoices.stats.arrays import Floats, Indices
from manyvoices.stats.vote_counts import VoteCounts

# An iteration holds about four tables of this size.
_MOST_CELLS = 20_000_000


def fits_in_memory(votes: VoteCounts) -> bool:
    return (len(votes.answer) + votes.items) * votes.labels <= _MOST_CELLS


def posteriors(
    votes: VoteCounts, cell: float, diagonal: float, fit_shares: bool
) -> Iterator[Floats]:
    """Yields the items × labels posterior after each iteration, without end.

    Every count gets `cell` more, and those of right answers `diagonal` on top. Without
    `fit_shares`, p stays at the labels' shares of the votes. Only the (a, l) that occur have their
    part of c stored.
    """
    given = _grouping(votes.item) @ votes.counts
    owned, responses = _grouping(votes.annotator), np.arange(len(votes.answer))
    posterior = votes.table(votes.start())
    shares = posterior.sum(axis=0)
    while True:
        confusion = given.T @ posterior
        totals = owned @ confusion + cell * votes.labels + diagonal
        confusion += cell
        confusion[responses, votes.answer] += diagonal
        confusion /= totals[votes.annotator]
        # NumPy is slow along a short last axis, so the labels go first.
        score = np.ascontiguousarray((given @ np.log(confusion, out=confusion)).T)
        score += np.log(shares + cell)[:, None]
        score -= score.max(axis=0)
        np.exp(score, out=score)
        score /= score.sum(axis=0)
        posterior = np.ascontiguousarray(score.T)
        posterior[votes.gold_item] = 0
        posterior[votes.gold_item, votes.gold_label] = 1
        if fit_shares:
            shares = np.einsum("ik->k", posterior)
        yield posterior


def _grouping(group: Indices) -> csr_array:
    """Returns the matrix that sums the rows of each group."""
    return csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
