"""Grouped accuracy (Elazar et al., 2021), and MC-TACO's F1 (Zhou et al., 2019).

A group is right only if all its items are.

Systems, people and chance are scored alike. Each gives an item some chance of each answer, and a
score is the exact mean over independent draws of one answer for each item.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean

import numpy as np

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.judged_values import JudgedValue, centred, left_out, weighted_share
from manyvoices.results import Resampling, Result
from manyvoices.stats.arrays import Floats
from manyvoices.stats.statistic import SHARE, Estimate, Undefined
from manyvoices.text.strings import fold

# The chance of each answer to an item. With none, the item is unanswered, and so wrong.
Shares = Mapping[str, float]
# Each item's right answer, and what was answered.
Group = Sequence[tuple[str, Shares]]
# By group and annotator, the group without their answers. None if an item would have no answer.
LeftOutGroups = Mapping[str, Mapping[str, Group | None]]
NEGLIGIBLE = 1e-18


@dataclass(frozen=True)
class GroupScorer:
    options: int
    # The answer that F1 is taken on, if any.
    positive: str | None
    min_size: int
    resampling: Resampling

    def scores(
        self,
        groups: Mapping[str, Group],
        subject: str | None,
        role: str = "",
        without: LeftOutGroups | None = None,
        **settings: object,
    ) -> list[Result]:
        """Scores the groups. With a `role`, the measures are a baseline's or a ceiling's."""
        kept = {x: groups[x] for x in sorted(groups) if len(groups[x]) >= self.min_size}
        rules = {"group_accuracy": _all_right, "item_accuracy": share_right}
        if (positive := self.positive) is not None:
            rules["positive_f1"] = lambda group: _f1(group, positive)
        values = {x: judged_groups(rule, kept, without or {}) for x, rule in rules.items()}
        sizes = np.array([len(group) for group in kept.values()])
        ending, extra_settings = (
            (f"_{role}" if role else ""),
            {"positive_f1": {"positive": self.positive}},
        )
        wanted = [
            EstimateRequest(
                x + ending,
                subject,
                self._mean(x, [*by_group.values()], sizes),
                extra_settings.get(x, {}),
            )
            for x, by_group in values.items()
        ]
        stamp = {**settings, "min-size": self.min_size, "resampled": "groups"}
        return [
            replace(
                result,
                parts={name: each.value for name, each in by_group.items()},
                left_out=left_out(by_group),
                bounds=SHARE,
            )
            for result, by_group in zip(
                estimate(wanted, stamp, self.resampling), values.values(), strict=True
            )
        ]

    def chance(
        self, golds: Mapping[str, Sequence[str]], subject: str | None = None, **settings: object
    ) -> list[Result]:
        """Returns the baseline of guessing, which is exact and so has no interval."""
        guess = {gold: 1 / self.options for group in golds.values() for gold in group}
        guess |= {} if self.positive is None else {self.positive: 1 / self.options}
        groups = {name: [(gold, guess) for gold in group] for name, group in golds.items()}
        exact = replace(self, resampling=replace(self.resampling, resamples=0))
        return exact.scores(
            groups, subject, "baseline", None, baseline="chance", options=self.options, **settings
        )

    def _mean(self, measure: str, values: Sequence[JudgedValue], sizes: Floats) -> Estimate:
        if not values:
            large = f" of {self.min_size:,} or more items" if self.min_size > 1 else ""
            return Undefined(f"No group{large} has been answered in full.")
        if measure != "item_accuracy":
            return weighted_share(values, np.ones(len(values)))
        return replace(weighted_share(values, sizes), n=int(sizes.sum()))


def judged_groups(
    rule: Callable[[Group], float], groups: Mapping[str, Group], without: LeftOutGroups
) -> dict[str, JudgedValue]:
    """Each group's score by the rule."""
    return {
        name: centred(
            rule(group),
            {by: rule(rest) if rest else None for by, rest in without.get(name, {}).items()},
        )
        for name, group in groups.items()
    }


def share_right(group: Group) -> float:
    return fmean(said.get(gold, 0.0) for gold, said in group)


def _all_right(group: Group) -> float:
    return math.prod(said.get(gold, 0.0) for gold, said in group)


def shares(counts: Mapping[str, float]) -> Shares:
    total = sum(counts.values())
    return {answer: count / total for answer, count in counts.items()}


def commonest(counts: Mapping[str, float]) -> Shares:
    """Gives all the chance to the commonest answer, or shares it among those that tie."""
    most = max(counts.values(), default=0)
    return shares({answer: 1 for answer, count in counts.items() if count == most})


def without_each(
    group: Sequence[tuple[str, Sequence[tuple[str | None, str]]]],
    rule: Callable[[Mapping[str, float]], Shares],
) -> dict[str, Group | None]:
    """Rebuilds a group without each annotator, from its golds and (annotator, answer) lists."""
    groups: dict[str, Group | None] = {}
    for name in sorted({by for _, answers in group for by, _ in answers if by}):
        rest = [(gold, Counter(x for by, x in answers if by != name)) for gold, answers in group]
        groups[name] = [(x, rule(own)) for x, own in rest] if all(x for _, x in rest) else None
    return groups


def yes_among(answers: Collection[str]) -> str | None:
    """Returns the affirmative, if the answers are only yes and no, or true and false."""
    folded = {fold(x): x for x in answers}
    for yes, no in (("yes", "no"), ("true", "false")):
        if folded and folded.keys() <= {yes, no}:
            return folded.get(yes, yes)
    return None


def _f1(group: Group, positive: str) -> float:
    def chances(wanted: bool) -> tuple[float, ...]:
        own = (said.get(positive, 0.0) for gold, said in group if (gold == positive) == wanted)
        return tuple(sorted(own))

    return _expected_f1(chances(True), chances(False))


@lru_cache(4096)
def _expected_f1(positives: tuple[float, ...], negatives: tuple[float, ...]) -> float:
    """Precision is 1 where nothing is chosen, and recall where nothing should be."""
    if not positives:
        return math.prod(1 - x for x in negatives)
    (hits, of_hits), (false, of_false) = _successes(positives), _successes(negatives)
    f1 = 2 * hits[:, None] / (hits[:, None] + false + len(positives))
    return float(of_hits @ f1 @ of_false)


def _successes(chances: Iterable[float]) -> tuple[Floats, Floats]:
    """Returns the possible numbers of successes in independent trials, and the chance of each."""
    from scipy.special import gammaln, xlogy

    least, distribution = 0, np.ones(1)
    for chance, n in Counter(chances).items():
        k = np.arange(n + 1)
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        distribution = np.convolve(
            distribution, np.exp(ways + xlogy(k, chance) + xlogy(n - k, 1 - chance))
        )
        first, last = np.flatnonzero(distribution > NEGLIGIBLE)[[0, -1]]
        least, distribution = least + first, distribution[first : last + 1]
    return least + np.arange(len(distribution), dtype=float), distribution / distribution.sum()
