"""Values that know what they would be without each annotator. Imports no Django.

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
    """A value that needs every one of these annotators. Unknown ones are passed over."""
    return JudgedValue(value, dict.fromkeys(filter(None, annotators)))


def also_needing(judged: JudgedValue, annotator: str | None) -> JudgedValue:
    """For a value that rests on this annotator's earlier work too, as a score does on a pyramid."""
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
    """Of two or more answers, each with its annotator."""
    pairs = combinations(answers, 2)
    return average(given_by(similarity(a, b), one, other) for (one, a), (other, b) in pairs)


def centred(value: float, without: Mapping[str, float | None]) -> JudgedValue:
    """For a value that depends on how many annotators there are, as the result of a vote does.

    What taking away any annotator does is no annotator's own effect, so it is subtracted.
    """
    defined = [other for other in without.values() if other is not None]
    shift = value - sum(defined) / len(defined) if defined else 0
    return JudgedValue(
        value, {name: None if other is None else other + shift for name, other in without.items()}
    )


def at_least(needed: int, votes: Sequence[YesNoVote]) -> JudgedValue:
    """1 if so many said yes, and 0 otherwise. A vote that is left out is cast like the others."""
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
    """A tie is 0."""
    return at_least(len(votes) // 2 + 1, votes)


def left_out(values: Mapping[str, JudgedValue]) -> LeftOut:
    """Somebody without whom no item has a value is taken as fixed, so that the others count."""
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
    """As `mean_result`, from each item's value."""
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
