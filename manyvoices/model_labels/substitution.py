"""Whether a model may stand in for one of the annotators. Imports no Django.

This is the alternative annotator test (Calderon, Reichart and Dror, 2025).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.results import Resampling, Result, signature
from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import ORDERED
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import SHARE, Estimate, Statistic, Undefined

LEAST_ITEMS = 30
FALSE_DISCOVERIES = 0.05
PASS_MARK = 0.5

Likeness = Callable[[Any, Any], float]
# Summed over the others' labels, each orders two labels as the score that it is named for does.
_SCORES: dict[str, tuple[str, Likeness]] = {
    "nominal": ("accuracy", lambda a, b: a == b),
    "set": ("jaccard", lambda a, b: len(a & b) / len(a | b) if a or b else 1),
    **dict.fromkeys(ORDERED, ("negative-rmse", lambda a, b: -((a - b) ** 2))),
}


@dataclass(frozen=True)
class AnnotatorTest:
    name: str
    items: int
    # The share of those items on which the model did at least as well as this person.
    win_rate: float
    # Before the correction across people, which `rejected` is after.
    p: float
    # True where the model may stand in for this person.
    rejected: bool


@dataclass(frozen=True)
class Verdict:
    # `winning_rate` and `advantage`.
    results: list[Result]
    passes: bool | None
    people: list[AnnotatorTest]
    # How many people had too few items to be tested.
    skipped: int


def substitution(
    name: str,
    people: Mapping[str, Mapping[str, Any]],
    model: Mapping[str, Any],
    level: str,
    epsilon: float,
    resampling: Resampling,
    stamp: Mapping[str, object] | None = None,
) -> Verdict:
    """`people` has each person's value by item, and `model` its own. `stamp` joins signatures."""
    score, likeness = _SCORES[level]
    leads = defaultdict[str, dict[str, int]](dict)
    for item in sorted(people.keys() & model.keys()):
        if len(people[item]) > 1:
            for person, lead in _leads(people[item], model[item], likeness).items():
                leads[person][item] = lead
    tested = {x: own for x, own in sorted(leads.items()) if len(own) >= LEAST_ITEMS}
    gaps = [np.array(list(own.values()), dtype=float) for own in tested.values()]
    ps = [_p(own, epsilon) for own in gaps]
    highest = _highest_rejected(ps)
    rows = [
        AnnotatorTest(person, len(own), float(np.mean(own <= 0)), p, p <= highest)
        for person, own, p in zip(tested, gaps, ps, strict=True)
    ]

    wins: Estimate = _advantage(list(tested.values())) if rows else Undefined(_lack(leads))
    settings = {"level": level, "score": score, **(stamp or {})}
    [advantage] = estimate([EstimateRequest("advantage", name, wins)], settings, resampling)
    rate = sum(x.rejected for x in rows) / len(rows) if rows else None
    test = {"epsilon": epsilon, "test": "t", "correction": "benjamini-yekutieli"}
    signed = signature("winning_rate", settings | test, resampling)
    lack = None if rows else advantage.reason
    winning = Result("winning_rate", name, rate, None, None, wins.n, lack, signed)
    skipped = len(set().union(*people.values())) - len(rows)
    return Verdict([winning, advantage], None if rate is None else rate >= PASS_MARK, rows, skipped)


def _leads(given: Mapping[str, Any], label: Any, likeness: Likeness) -> dict[str, int]:
    """1 for a person who is nearer to the others than the model is, -1 if further, 0 for a tie."""
    counts, leads = Counter(given.values()), {}
    for own in counts:
        theirs, its = (
            math.fsum((times - (x == own)) * likeness(value, x) for x, times in counts.items())
            for value in (own, label)
        )
        leads[own] = 0 if math.isclose(theirs, its) else 1 if theirs > its else -1
    return {person: leads[value] for person, value in given.items()}


def _p(gaps: Floats, epsilon: float) -> float:
    """One-sided, against the hypothesis that the person leads by epsilon or more."""
    if not (error := gaps.std(ddof=1) / math.sqrt(len(gaps))):
        return float(gaps[0] >= epsilon)
    return float(stdtr(len(gaps) - 1, (gaps.mean() - epsilon) / error))


def _highest_rejected(ps: Sequence[float]) -> float:
    """By Benjamini and Yekutieli's procedure, which allows for tests that share items."""
    scale = len(ps) * sum(1 / rank for rank in range(1, len(ps) + 1))
    ranked = enumerate(sorted(ps), 1)
    return max((p for rank, p in ranked if p <= FALSE_DISCOVERIES * rank / scale), default=-1)


def _advantage(tested: Sequence[Mapping[str, int]]) -> Statistic:
    """Each person has two sums over items: the model's wins against them, and their items."""
    place = {item: n for n, item in enumerate(sorted(set().union(*tested)))}
    cells = [(place[x], n, lead <= 0) for n, own in enumerate(tested) for x, lead in own.items()]
    item, person, won = np.array(cells).T
    blocks = [sparse.csr_array((x, (item, person)), dtype=float) for x in (won, np.ones(len(won)))]

    def finish(sums: Floats) -> Floats:
        wins, items = np.split(sums, 2)
        return np.asarray(np.mean(wins / items, axis=0))

    # Each person weighs the same, and shares that weight among their items.
    weight = 1 / (len(tested) * np.bincount(person)[person])
    influences = Influences(item, person, (won - won @ weight) * weight, weight)
    parts = sparse.hstack(blocks, format="csr")
    return Statistic(parts, finish, len(place), SHARE, lambda _: influences, is_mean=True)


def _lack(leads: Mapping[str, Mapping[str, int]]) -> str:
    if not leads:
        return "No item has both the model's label and those of two people."
    return (
        f"The test needs a person with {LEAST_ITEMS} items that the model and another person also "
        f"labelled. The most that anybody has is {max(map(len, leads.values()))}."
    )
