"""The probability that each label is an item's true one, calibrated without gold.

A model of aggregation is too sure of itself for three reasons, and each is corrected here.

It rates an annotator by the very item that it is deciding. Here c[a, k, l], the chance that
annotator a answers l when the truth is k, is estimated from the other items only.

It counts n judgements as n independent witnesses, though a hard item misleads everybody at once.
Here they are discounted by Kish's design effect, for a correlation r within items:

    P(the item is k) ∝ p[k] × (the product of its judgements' c[a, k, l]) ^ (1 / (1 + (n − 1) r))

r is estimated by hiding each judgement in turn, and predicting it from the others of its item. That
fails on items with three judgements or fewer, which independent annotators can explain whatever r
is. All that is known there is that r lies between 0 and kappa, the agreement beyond chance. So r is
at least half of kappa, times the share of judgements that such items have.

It cannot see a mistake that everybody makes. If errors occur at the rate e and are correlated by
r, a share r × e of items mislead the whole crowd. That much of the probability is spread as p.
"""

import numpy as np
from scipy.special import softmax

from manyvoices.stats.arrays import Floats, Indices
from manyvoices.stats.vote_counts import VoteCounts

_CORRELATIONS = np.linspace(0, 1, 21) ** 2
# The correlation is estimated on a sample of items, with about this many judgements × labels.
_SAMPLE_CELLS = 100_000
_FEWEST_SAMPLED_ITEMS = 50
# An item with no more judgements than this cannot show that they are correlated.
_MOST_UNINFORMATIVE = 3
# An annotator's accuracy starts from everybody's, which counts as this many judgements.
_ACCURACY_PRIOR = 5


def calibrated(votes: VoteCounts, posterior: Floats) -> tuple[Floats, float]:
    """Returns the calibrated items × labels posterior, and the correlation r."""
    confusions = _Confusions(votes, posterior)
    shares = (np.einsum("ik->k", posterior)[:, None] + 1) / (votes.items + votes.labels)
    prior = np.log(shares)
    sizes = np.bincount(confusions.item, confusions.count).astype(float)
    sampled = _sample(votes, sizes)[confusions.item]

    # NumPy is slow along a short last axis, so the labels go first.
    evidence = np.empty((votes.labels, votes.items))
    chances = np.empty((votes.labels, sampled.sum()))
    for truth in range(votes.labels):
        chance = confusions.chance_of_answers(truth)
        chances[truth] = chance[sampled]
        evidence[truth] = np.bincount(confusions.item, confusions.count * np.log(chance))
        del chance  # It is as long as the judgements, and so is the next one.

    item = confusions.item[sampled]
    correlation = _correlation(
        prior, evidence[:, item], chances, sizes[item], confusions.count[sampled]
    )
    correlation = max(correlation, _undetectable_correlation(votes, sizes))
    evidence /= 1 + (sizes - 1) * correlation
    evidence += prior
    evidence -= evidence.max(axis=0)
    np.exp(evidence, out=evidence)
    misleading = correlation * (1 - confusions.overall_accuracy)
    evidence *= (1 - misleading) / evidence.sum(axis=0)
    evidence += misleading * shares
    evidence[:, votes.gold_item] = 0
    evidence[votes.gold_label, votes.gold_item] = 1
    return evidence.T, correlation


class _Confusions:
    """Leave-one-out confusion rates, with an entry for each item, annotator and answer."""

    def __init__(self, votes: VoteCounts, posterior: Floats) -> None:
        self.votes, self.posterior = votes, posterior
        self.response, self.count = votes.counts.indices, votes.counts.data
        self.item = np.repeat(votes.item, np.diff(votes.counts.indptr))
        self.annotator = votes.annotator[self.response]

        right = self.count * posterior[self.item, votes.answer[self.response]]
        self.overall_accuracy = (right.sum() + 2 / votes.labels) / (self.count.sum() + 2)
        assumed = _ACCURACY_PRIOR * self.overall_accuracy
        self.accuracy = (_of_others(self.annotator, right) + assumed) / (
            _of_others(self.annotator, self.count) + _ACCURACY_PRIOR
        )

    def chance_of_answers(self, truth: int) -> Floats:
        """Returns the chance of each judgement if `truth` were the label of its item.

        Each row of a confusion matrix starts from the annotator's accuracy, which counts as two
        judgements for each label.
        """
        weight, prior = self.count * self.posterior[:, truth][self.item], 2 * self.votes.labels
        # The arrays are as long as the judgements, so they are changed in place.
        chance = (1 - self.accuracy) / (self.votes.labels - 1)
        np.copyto(chance, self.accuracy, where=(self.votes.answer == truth)[self.response])
        chance *= prior
        chance += _of_others(self.response, weight)
        chance /= _of_others(self.annotator, weight) + prior
        return np.asarray(chance)


def _of_others(group: Indices, values: Floats) -> Floats:
    """Returns, for each entry, the sum over the other entries of its group."""
    sums = np.asarray(np.bincount(group, values), float)[group]
    sums -= values
    return sums


def _sample(votes: VoteCounts, sizes: Floats) -> np.ndarray:
    """Marks evenly spaced items among those with a judgement to hide and two to predict it."""
    usable = np.flatnonzero(sizes > 2)
    cells = sizes[usable].sum() * votes.labels
    step = min(cells // _SAMPLE_CELLS, len(usable) // _FEWEST_SAMPLED_ITEMS)
    sampled = np.zeros(votes.items, dtype=bool)
    sampled[usable[:: int(step) + 1]] = True
    return sampled


def _undetectable_correlation(votes: VoteCounts, sizes: Floats) -> float:
    given, size = votes.counts.sum(axis=1), sizes[votes.item]
    chance = ((np.bincount(votes.label, given) / given.sum()) ** 2).sum()
    if not (paired := given[size > 1].sum()) or chance == 1:
        return 0.0
    agreement = given @ ((given - 1) / np.maximum(size - 1, 1)) / paired
    kappa = (agreement - chance) / (1 - chance)
    return float(kappa / 2 * given[(size > 1) & (size <= _MOST_UNINFORMATIVE)].sum() / paired)


def _correlation(
    prior: Floats, evidence: Floats, chances: Floats, sizes: Floats, count: Floats
) -> float:
    """Averages the candidate correlations, weighted by how well each predicts hidden answers."""
    others = evidence - np.log(chances)
    fits = [
        count @ np.log((softmax(prior + others / (1 + (sizes - 2) * r), axis=0) * chances).sum(0))
        for r in _CORRELATIONS
    ]
    return float(softmax(fits) @ _CORRELATIONS)
