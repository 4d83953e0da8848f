"""MACE, the model of Hovy, Berg-Kirkpatrick, Vaswani and Hovy (2013).

Annotator a copies the true label with chance t[a], and otherwise guesses l with chance g[a, l]:

    P(the item is k) ∝ the product over its judgements (a, l) of t[a] [l = k] + (1 − t[a]) g[a, l]

The fit is variational Bayes, with a symmetric Beta prior on t and a Dirichlet one on g. The model
assumes one true label an item, all labels equally likely beforehand, independent judgements, and
errors that do not depend on the true label.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import digamma

from manyvoices.stats.arrays import Floats
from manyvoices.stats.vote_counts import VoteCounts


def posteriors(votes: VoteCounts, trust: float, guess: float) -> Iterator[Floats]:
    """Yields the candidates' posteriors after each iteration, without end.

    `trust` and `guess` are the priors' pseudo-counts. Dividing the product by that of the guesses
    leaves 1 for every label that nobody gave the item, so only candidates need computing.
    """
    annotator, given = votes.annotator, votes.counts.sum(axis=0)
    candidates = np.bincount(votes.item)
    others = votes.labels - candidates
    chance, copying = votes.start(), np.full(len(annotator), 0.5)
    while True:
        copied = (votes.counts.T @ chance) * copying
        copies, guesses = np.bincount(annotator, copied), np.bincount(annotator, given - copied)
        copy = digamma(copies + trust) - digamma(guesses + trust)
        habit = digamma(given - copied + guess) - digamma(guesses + guess * votes.labels)[annotator]
        odds = np.exp(copy[annotator] - habit)
        copying = odds / (1 + odds)

        score = votes.counts @ np.log1p(odds)
        top = np.zeros(votes.items)
        np.maximum.at(top, votes.item, score)
        score -= top[votes.item]
        np.exp(score, out=score)
        score /= (np.bincount(votes.item, score) + others * np.exp(-top))[votes.item]
        chance = votes.fix_gold(score)
        yield chance
