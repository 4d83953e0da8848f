"""What suggestions save and cost, from the tasks in which chance showed or withheld one."""

from collections.abc import Callable, Iterable
from statistics import median

import numpy as np

from analysis.codebooks.readings import Given, Readings
from analysis.codebooks.scores import f1, f1_of, overlap
from analysis.estimating import Wanted, estimate
from analysis.results import Resampling, Result
from analysis.stats.statistic import CORRELATION, Estimate, Statistic, Undefined, mean_of
from annotation.codebooks.codes import Reading
from annotation.records import JSON

# A time of more than this many medians holds a break, and is left out.
BREAK = 10
# With fewer items blind or assisted, a difference would be noise that no interval shows.
FEWEST = 5
Pairs = Callable[[Given], Iterable[tuple[Reading, Reading]]]


def assistance(readings: Readings, resampling: Resampling) -> tuple[list[Result], JSON] | None:
    tasks = {
        item: drawn
        for item, own in sorted(readings.people.items())
        if (drawn := [x for x in own if "suggested" in x.judgement.answer])
    }
    if not tasks:
        return None
    # Blind, then assisted; then by item.
    arms = [
        [[x for x in own if x.judgement.assisted == y] for own in tasks.values()] for y in (0, 1)
    ]

    def suggested(given: Given) -> Reading:
        return readings.read(given.judgement.answer["suggested"], given.judgement.protocol)

    def with_others(given: Given) -> Iterable[tuple[Reading, Reading]]:
        others = [x for x in readings.people[given.judgement.item] if x is not given]
        return [(given.reading, x.reading) for x in others if not x.judgement.assisted]

    lacking = "It needs items that somebody coded blind, and somebody else blind or assisted."
    both = "It needs tasks with the suggestion shown, and tasks with it withheld."
    wanted = [
        *_times(arms),
        *_gap(("f1_blind", "f1_assisted", "f1_loss"), arms, with_others, lacking),
        *_gap(
            ("suggestion_f1_assisted", "suggestion_f1_blind", "sway"),
            arms[::-1],
            lambda x: [(x.reading, suggested(x))],
            both,
        ),
    ]
    results = estimate(wanted, {"tasks": "randomised"}, resampling)
    shown = [(x.reading.present, suggested(x).present) for own in arms[1] for x in own]
    return results, {x.measure: x.as_json() for x in results} | {
        "blind": sum(map(len, arms[0])),
        "assisted": len(shown),
        "kept": sum(len(a & b) for a, b in shown),
        "removed": sum(len(b - a) for a, b in shown),
        "added": sum(len(a - b) for a, b in shown),
    }


def _times(arms: list[list[list[Given]]]) -> list[Wanted]:
    means: list[Estimate] = []
    for arm in arms:
        times = [[t for x in own if (t := x.judgement.seconds)] for own in arm]
        if not any(times):
            reason = "It needs people's times, with suggestions shown and withheld."
            means.append(Undefined(reason))
            continue
        most = BREAK * median(t for own in times for t in own)
        kept = [[t for t in own if t <= most] for own in times]
        sizes = np.array([len(own) for own in kept])
        means.append(mean_of(np.array([sum(own) for own in kept]) / np.maximum(sizes, 1), sizes))
    ratio = _joined(means, lambda sums: sums[0] / sums[1] / (sums[2] / sums[3]), (0, np.inf))
    named = zip(("seconds_blind", "seconds_assisted", "speed_up"), [*means, ratio], strict=True)
    return [Wanted(name, None, each, {"break": f"{BREAK}-medians"}) for name, each in named]


def _gap(
    names: tuple[str, ...], arms: list[list[list[Given]]], pairs: Pairs, reason: str
) -> list[Wanted]:
    """The F1 in each arm, and the first less the second."""
    scores = []
    for arm in arms:
        found = [[pair for x in own for pair in pairs(x)] for own in arm]
        scores.append(f1(list(map(overlap, found)), reason, sum(map(bool, found))))
    gap = _joined(scores, lambda sums: f1_of(sums[:3]) - f1_of(sums[3:]), CORRELATION)
    return [Wanted(name, None, each) for name, each in zip(names, [*scores, gap], strict=True)]


def _joined(
    both: list[Estimate], finish: Callable[[np.ndarray], np.ndarray], bounds: tuple[float, float]
) -> Estimate:
    """Its n is that of the smaller arm, which decides how sure it is."""
    if undefined := next((x for x in both if isinstance(x, Undefined)), None):
        return undefined
    if (n := min(x.n for x in both)) < FEWEST:
        return Undefined(f"It needs {FEWEST} items on each side, and one side has {n}.", n)
    parts = np.hstack([x.parts for x in both if isinstance(x, Statistic)])
    return Statistic(parts, finish, n, bounds)
