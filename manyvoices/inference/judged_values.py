"""Values that carry what they would be without each annotator.

A score is built up from judgements by means and votes. Building it from these values gives the
jackknife over annotators that its interval needs.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean
from typing import TypeVar

import numpy as np

from manyvoices.results import LeftOut, Resampling, Result, mean_result
from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import Bounds, Influences
from manyvoices.stats.statistic import SHARE, Statistic, mean_of

# Who voted, if that is known, and whether they said yes.
YesNoVote = tuple[str | None, bool]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class JudgedValue:
    value: float
    # By annotator, the value without their judgements. None if there would be no value.
    without: Mapping[str, float | None] = field(default_factory=dict)


def given_by(value: float, *annotators: str | None) -> JudgedValue:
    """Returns a value that needs every one of these annotators. Unknown ones are skipped."""
    return JudgedValue(value, dict.fromkeys(filter(None, annotators)))


def also_needing(judged: JudgedValue, annotator: str | None) -> JudgedValue:
    """Makes a value depend on an annotator whose earlier work it was built on."""
    return JudgedValue(judged.value, {**judged.without, annotator: None}) if annotator else judged


def average(values: Iterable[JudgedValue]) -> JudgedValue:
    total, count = 0.0, 0
    change, gone = defaultdict[str, float](float), Counter[str]()
    for each in (values := list(values)):
        total, count = total + each.value, count + 1
        for annotator, other in each.without.items():
            change[annotator] += (other or 0) - each.value
            gone[annotator] += other is None
    without = {
        annotator: (total + change[annotator]) / (count - lost) if lost < count else None
        for annotator, lost in gone.items()
    }
    return JudgedValue(fmean(each.value for each in values), without)


def average_over_pairs(
    answers: Sequence[tuple[str | None, T]], similarity: Callable[[T, T], float]
) -> JudgedValue:
    """Averages the similarity over all pairs of two or more (annotator, answer) entries."""
    pairs = combinations(answers, 2)
    return average(given_by(similarity(a, b), one, other) for (one, a), (other, b) in pairs)


def centred(value: float, without: Mapping[str, float | None]) -> JudgedValue:
    """Builds a value that depends on the number of annotators, as the result of a vote does.

    The mean effect of removing an annotator is nobody's own effect, so it is subtracted.
    """
    defined = [other for other in without.values() if other is not None]
    shift = value - sum(defined) / len(defined) if defined else 0
    return JudgedValue(
        value, {name: None if other is None else other + shift for name, other in without.items()}
    )


def at_least(needed: int, votes: Sequence[YesNoVote]) -> JudgedValue:
    """Gives 1 if `needed` people said yes, else 0. A left-out vote is redrawn from the others."""
    yes = sum(said for _, said in votes)
    if len(votes) == 1:
        return given_by(float(yes >= needed), votes[0][0])

    # On a close question, a majority moves this much more than it does with one voter fewer.
    steeper = len(votes) / (len(votes) - 1) if len(votes) == 2 * needed - 1 else 1

    def chance(others: int) -> float:
        return others / (len(votes) - 1) if others == needed - 1 else float(others >= needed)

    return centred(
        float(yes >= needed), {name: steeper * chance(yes - said) for name, said in votes if name}
    )


def majority(votes: Sequence[YesNoVote]) -> JudgedValue:
    """Gives 1 if most said yes. A tie is 0."""
    return at_least(len(votes) // 2 + 1, votes)


def left_out(values: Mapping[str, JudgedValue]) -> LeftOut:
    """Builds `LeftOut`. Somebody without whom no item has a value is taken as fixed."""
    needed = Counter(
        name for own in values.values() for name, x in own.without.items() if x is None
    )
    return {
        (item, name): x
        for item, own in values.items()
        for name, x in own.without.items()
        if needed[name] < len(values)
    }


def judged_mean(
    measure: str,
    subject: str | None,
    values: Mapping[str, JudgedValue],
    settings: Mapping[str, object],
    resampling: Resampling,
    reason: str,
    bounds: Bounds = SHARE,
) -> Result:
    """Works like `mean_result`, from each item's judged value."""
    parts = {item: own.value for item, own in values.items()}
    return mean_result(
        measure, subject, parts, settings, resampling, reason, bounds, left_out(values)
    )


def weighted_share(values: Sequence[JudgedValue], weights: Floats) -> Statistic:
    """The weighted mean of one or more items' values, which lie between 0 and 1."""
    own = np.array([each.value for each in values])
    cells = [(n, *cell) for n, each in enumerate(values) for cell in each.without.items()]
    item = np.array([cell[0] for cell in cells], dtype=np.int32)
    annotator = np.unique([cell[1] for cell in cells], return_inverse=True)[1].astype(np.int32)
    after = np.array([cell[2] for cell in cells], dtype=float)
    gone, share = np.isnan(after), weights[item] / weights.sum()
    effect = share * (own[item] - np.where(gone, np.average(own, weights=weights), after))
    influences = Influences(item, annotator, effect, gone * share)
    return replace(mean_of(own, weights, SHARE), influences=lambda _: influences)
