"""The model behind a plain vote, in which all annotators are equally good, and a test of it.

Everybody knows an item's true label with chance t, and otherwise picks a label at random.
"""

import numpy as np
from scipy.special import chdtrc

from manyvoices.stats.arrays import Floats, Indices
from manyvoices.stats.vote_counts import VoteCounts

_MOST_TESTED_LABELS = 10


def posterior(votes: VoteCounts) -> Floats:
    """Returns the items × labels posterior, with t fitted by the method of moments.

    Two people agree with chance t² + (1 − t²) / labels, and one is right on gold with chance
    t + (1 − t) / labels. Solving these gives t, and t gives the true labels' shares.
    """
    given, by_chance = votes.counts.sum(axis=1), 1 / votes.labels
    sizes = np.bincount(votes.item, given)
    paired, on_gold = sizes[sizes > 1].sum(), sizes[votes.gold_item].sum()
    agreement = (given @ _agreement(votes, given) + 2 * by_chance) / (paired + 2)
    accuracy = (given @ votes.fix_gold(np.zeros(len(given))) + 2 * by_chance) / (on_gold + 2)
    squared, plain = np.maximum(np.array([agreement, accuracy]) - by_chance, 1e-4) / (1 - by_chance)
    knows = np.average([np.sqrt(squared), plain], weights=[paired, on_gold])

    guess, shares = (1 - knows) * by_chance, np.bincount(votes.label, given) / given.sum()
    prior = np.maximum(shares - guess, shares / 10) + 1e-9
    score = np.tile(np.log(prior), (votes.items, 1))
    score[votes.item, votes.label] += given * np.log1p(knows / guess)
    score -= score.max(axis=1, keepdims=True)
    np.exp(score, out=score)
    score /= score.sum(axis=1, keepdims=True)
    score[votes.gold_item] = 0
    score[votes.gold_item, votes.gold_label] = 1
    return score


def annotators_differ(votes: VoteCounts, level: float) -> bool:
    """Whether they differ in how often they agree with others, or in how often they give a label.

    A judgement is compared with the others of its item, so that drawing hard items counts against
    nobody. On gold items it is scored as right or wrong, and compared with all those on gold.
    Half of `level` goes to agreement, and the commonest labels share the other half.
    """
    given = votes.counts.sum(axis=1)
    stratum = np.where(np.isin(votes.item, votes.gold_item), votes.items, votes.item)
    if _p_value(votes, given, votes.fix_gold(_agreement(votes, given)), stratum) < level / 2:
        return True
    # With two labels, the second would repeat the test of the first.
    tested = 1 if votes.labels == 2 else min(votes.labels, _MOST_TESTED_LABELS)
    return any(
        _p_value(votes, given, (votes.label == label) * 1.0, votes.item) < level / 2 / tested
        for label in np.argsort(-np.bincount(votes.label, given), kind="stable")[:tested]
    )


def _p_value(votes: VoteCounts, given: Floats, score: Floats, stratum: Indices) -> float:
    """Tests by chi-squared that, within a stratum, scores do not depend on the annotator.

    Annotators are weighted by their work, so the degrees of freedom are Satterthwaite's.
    """
    sizes = np.maximum(np.bincount(stratum, given), 1)
    excess = score - (np.bincount(stratum, given * score) / sizes)[stratum]
    variance = votes.by_annotator((np.bincount(stratum, given * excess**2) / sizes)[stratum])
    if (people := int((variance > 1e-12).sum())) < 2:
        return 1.0
    # The excesses sum to zero, which costs one annotator's share of the degrees of freedom.
    freedom = variance.sum() ** 2 / (variance**2).sum() * (people - 1) / people
    squares = (votes.by_annotator(excess) ** 2).sum()
    return float(chdtrc(freedom, freedom * squares / variance.sum()))


def _agreement(votes: VoteCounts, given: Floats) -> Floats:
    """Returns, for each candidate, the share of its item's other judgements that agree with it."""
    others = np.bincount(votes.item, given)[votes.item] - 1
    return np.asarray((given - 1) / np.maximum(others, 1))
