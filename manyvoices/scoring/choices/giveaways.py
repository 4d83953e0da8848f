"""Whether a multiple-choice set can be answered without its questions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.judged_values import YesNoVote, at_least, judged_mean, weighted_share
from manyvoices.results import Resampling, Result, mean_result, signature
from manyvoices.scoring.choices.grouped import Group, LeftOutGroups, judged_groups, share_right
from manyvoices.stats.arrays import Floats
from manyvoices.stats.statistic import Estimate, Undefined

LEVEL = 0.05
NO_ANSWERS = "No item that has a right answer has been answered."


def against_chance(
    groups: Mapping[str, Group],
    options: Sequence[str],
    subject: str | None,
    resampling: Resampling,
    without: LeftOutGroups | None = None,
) -> list[Result]:
    """The accuracy on the items that were answered, its p, and the commonest gold's share."""
    kept = {x: own for x in sorted(groups) if (own := [item for item in groups[x] if item[1]])}
    answered = list(kept.values())
    # How many of a group's items are right, had each gold been so many options further on.
    turned = np.zeros((len(answered), len(options)))
    for row, group in zip(turned, answered, strict=True):
        for gold, said in group:
            row += np.roll([said.get(x, 0) for x in options], -options.index(gold))
    sizes = np.array([len(group) for group in answered])
    n, golds = int(sizes.sum()), Counter(gold for group in answered for gold, _ in group)
    right = list(judged_groups(share_right, kept, without or {}).values())
    mean: Estimate = replace(weighted_share(right, sizes), n=n) if n else Undefined(NO_ANSWERS)
    wanted = EstimateRequest("answer_only_accuracy", subject, mean)
    [accuracy] = estimate([wanted], {"resampled": "groups"}, resampling)

    def exact(measure: str, value: float | None, reason: str, **settings: object) -> Result:
        stamp, why = signature(measure, settings, resampling), reason if value is None else None
        return Result(measure, subject, value, None, None, n, why, stamp)

    p = _randomisation_p(turned, resampling) if n and resampling.resamples else None
    lack = "This test needs resamples." if n else NO_ANSWERS
    return [
        accuracy,
        exact("p_answer_only", p, lack, test="randomisation", sides=1),
        exact("commonest_gold_share", max(golds.values()) / n if n else None, NO_ANSWERS),
    ]


def _randomisation_p(turned: Floats, resampling: Resampling) -> float:
    """Golds move at random, a group's together. So people need not guess independently."""
    (groups, options), random = turned.shape, np.random.default_rng(resampling.seed)
    rows, found = np.arange(groups), turned[:, 0].sum() - 1e-9
    drawn = (random.integers(options, size=groups) for _ in range(resampling.resamples))
    as_good = sum(bool(turned[rows, turns].sum() >= found) for turns in drawn)
    return (1 + as_good) / (1 + resampling.resamples)


def chance_by_guessing(right: int, people: int, options: int) -> float:
    """The chance that at least so many people guess right."""
    from scipy.special import bdtrc

    return float(bdtrc(right - 1, people, 1 / options))


def giveaways(
    votes: Mapping[str, Sequence[YesNoVote]], options: int, resampling: Resampling
) -> tuple[dict[str, float], list[Result]]:
    """From whether each person got each item right.

    Gives the p of each item that gives itself away, their share, and the share that luck gives.
    """
    counts = {item: (sum(right for _, right in own), len(own)) for item, own in votes.items()}
    tails = {
        n: [chance_by_guessing(right, n, options) for right in range(n + 1)]
        for _, n in set(counts.values())
    }
    found = {x: p for x, (right, n) in counts.items() if (p := tails[n][right]) <= LEVEL}
    attained = {n: next((p for p in own if p <= LEVEL), 0) for n, own in tails.items()}
    tested = {x: attained[n] for x, (_, n) in counts.items() if attained[n]}
    reason = f"An item needs {people_needed(options)} answers to be told from luck."
    stamp, once = {"test": "binomial", "p": LEVEL}, replace(resampling, resamples=0)
    needed = {n: sum(p > LEVEL for p in own) for n, own in tails.items()}
    flagged = {x: at_least(needed[len(votes[x])], votes[x]) for x in tested}
    return found, [
        judged_mean("giveaway_share", None, flagged, stamp, resampling, reason),
        mean_result(
            "giveaway_share_baseline", None, tested, stamp | {"baseline": "chance"}, once, reason
        ),
    ]


def people_needed(options: int) -> int:
    return next(n for n in range(1, 9) if chance_by_guessing(n, n, options) <= LEVEL)
