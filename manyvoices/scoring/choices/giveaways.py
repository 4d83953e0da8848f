"""Tests whether a multiple-choice set can be answered without its questions.

The whole set gets a randomisation test, which moves the right answers at random. Each item gets a
binomial test, which assumes that people guess independently.
"""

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
    """Returns the accuracy on the answered items, its p, and the commonest gold's share."""
    kept = {x: own for x in sorted(groups) if (own := [item for item in groups[x] if item[1]])}
    answered = list(kept.values())
    # Groups × shifts: how many items would be right if each gold were that many options further on.
    rotated = np.zeros((len(answered), len(options)))
    for row, group in zip(rotated, answered, strict=True):
        for gold, chances in group:
            row += np.roll([chances.get(x, 0) for x in options], -options.index(gold))
    sizes = np.array([len(group) for group in answered])
    n, golds = int(sizes.sum()), Counter(gold for group in answered for gold, _ in group)
    right = list(judged_groups(share_right, kept, without or {}).values())
    mean: Estimate = replace(weighted_share(right, sizes), n=n) if n else Undefined(NO_ANSWERS)
    wanted = EstimateRequest("answer_only_accuracy", subject, mean)
    [accuracy] = estimate([wanted], {"resampled": "groups"}, resampling)

    def exact(measure: str, value: float | None, reason: str, **settings: object) -> Result:
        stamp, why = signature(measure, settings, resampling), reason if value is None else None
        return Result(measure, subject, value, None, None, n, why, stamp)

    p = _randomisation_p(rotated, resampling) if n and resampling.resamples else None
    why_no_p = "This test needs resamples." if n else NO_ANSWERS
    return [
        accuracy,
        exact("p_answer_only", p, why_no_p, test="randomisation", sides=1),
        exact("commonest_gold_share", max(golds.values()) / n if n else None, NO_ANSWERS),
    ]


def _randomisation_p(rotated: Floats, resampling: Resampling) -> float:
    """Shifts each group's golds together, so that people need not guess independently."""
    (groups, options), random = rotated.shape, np.random.default_rng(resampling.seed)
    rows, observed = np.arange(groups), rotated[:, 0].sum() - 1e-9
    drawn = (random.integers(options, size=groups) for _ in range(resampling.resamples))
    as_good = sum(bool(rotated[rows, shifts].sum() >= observed) for shifts in drawn)
    return (1 + as_good) / (1 + resampling.resamples)


def chance_by_guessing(right: int, people: int, options: int) -> float:
    """Returns the chance that at least `right` of the people guess right."""
    from scipy.special import bdtrc

    return float(bdtrc(right - 1, people, 1 / options))


def giveaways(
    votes: Mapping[str, Sequence[YesNoVote]], options: int, resampling: Resampling
) -> tuple[dict[str, float], list[Result]]:
    """Returns the p of each item that gives itself away, their share, and that share by chance.

    `votes` says whether each person got each item right.
    """
    counts = {item: (sum(right for _, right in own), len(own)) for item, own in votes.items()}
    tails = {
        n: [chance_by_guessing(right, n, options) for right in range(n + 1)]
        for _, n in set(counts.values())
    }
    p_values = {x: p for x, (right, n) in counts.items() if (p := tails[n][right]) <= LEVEL}
    attained = {n: next((p for p in own if p <= LEVEL), 0) for n, own in tails.items()}
    tested = {x: attained[n] for x, (_, n) in counts.items() if attained[n]}
    reason = f"An item needs {people_needed(options)} answers to be told from luck."
    stamp, once = {"test": "binomial", "p": LEVEL}, replace(resampling, resamples=0)
    needed = {n: sum(p > LEVEL for p in own) for n, own in tails.items()}
    flagged = {x: at_least(needed[len(votes[x])], votes[x]) for x in tested}
    return p_values, [
        judged_mean("giveaway_share", None, flagged, stamp, resampling, reason),
        mean_result(
            "giveaway_share_baseline", None, tested, stamp | {"baseline": "chance"}, once, reason
        ),
    ]


def people_needed(options: int) -> int:
    return next(n for n in range(1, 9) if chance_by_guessing(n, n, options) <= LEVEL)
