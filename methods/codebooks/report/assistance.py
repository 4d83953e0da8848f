"""The effect of suggestions on speed and accuracy, from tasks that showed them at random."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import median

import numpy as np

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.records import JSON
from manyvoices.results import Resampling, Result
from manyvoices.scoring.codebooks.codes import CodeReading
from manyvoices.stats.leave_one_out import RowWithout, with_annotators
from manyvoices.stats.statistic import CORRELATION, Estimate, Statistic, Undefined, mean_of
from methods.codebooks.report.readings import CoderReading, JudgementReading, Readings
from methods.codebooks.report.scores import CodingPair, coders_of, f1, f1_of, overlap, without

# A task that took longer than this many medians included a break, and is left out.
BREAK_MEDIANS = 10
# With fewer items in either arm, a difference would be noise that no interval shows.
FEWEST_ITEMS = 5
# For each item, its coders with the seconds that each took.
Times = list[list[tuple[str | None, float]]]
Pairs = Callable[[JudgementReading], Iterable[CodingPair]]


def assistance(readings: Readings, resampling: Resampling) -> tuple[list[Result], JSON] | None:
    tasks = {
        item: drawn
        for item, own in sorted(readings.people.items())
        if (drawn := [x for x in own if "suggested" in x.judgement.answer])
    }
    if not tasks:
        return None
    # The blind arm and then the assisted arm. Each has a list of judgements for each item.
    arms = [
        [[x for x in own if x.judgement.assisted == assisted] for own in tasks.values()]
        for assisted in (0, 1)
    ]

    def suggested(given: JudgementReading) -> CodeReading:
        return readings.read(given.judgement.answer["suggested"], given.judgement.protocol)

    def with_others(given: JudgementReading) -> Iterable[CodingPair]:
        others = [x for x in readings.people[given.judgement.item] if x is not given]
        return [(_coding(given), _coding(x)) for x in others if not x.judgement.assisted]

    needs_others = "It needs items that somebody coded blind, and somebody else blind or assisted."
    needs_both_arms = "It needs tasks with the suggestion shown, and tasks with it withheld."
    requests = [
        *_times(arms),
        *_f1_difference(("f1_blind", "f1_assisted", "f1_loss"), arms, with_others, needs_others),
        *_f1_difference(
            ("suggestion_f1_assisted", "suggestion_f1_blind", "sway"),
            arms[::-1],
            lambda x: [(_coding(x), CoderReading(None, suggested(x)))],
            needs_both_arms,
        ),
    ]
    results = estimate(requests, {"tasks": "randomised"}, resampling)
    shown = [(x.reading.present, suggested(x).present) for own in arms[1] for x in own]
    return results, {x.measure: x.as_json() for x in results} | {
        "blind": sum(map(len, arms[0])),
        "assisted": len(shown),
        "kept": sum(len(a & b) for a, b in shown),
        "removed": sum(len(b - a) for a, b in shown),
        "added": sum(len(a - b) for a, b in shown),
    }


def _coding(given: JudgementReading) -> CoderReading:
    return CoderReading(given.judgement.annotator, given.reading)


def _times(arms: list[list[list[JudgementReading]]]) -> list[EstimateRequest]:
    times = [_times_without_breaks(arm) for arm in arms]
    means = [_mean_time(arm) for arm in times]
    ratio = _contrast(
        means,
        lambda sums: sums[0] / sums[1] / (sums[2] / sums[3]),
        (0, np.inf),
        partial(_times_without_each, *times),
    )
    named = zip(("seconds_blind", "seconds_assisted", "speed_up"), [*means, ratio], strict=True)
    return [
        EstimateRequest(name, None, each, {"break": f"{BREAK_MEDIANS}-medians"})
        for name, each in named
    ]


def _times_without_breaks(arm: list[list[JudgementReading]]) -> Times:
    times = [[(x.judgement.annotator, t) for x in own if (t := x.judgement.seconds)] for own in arm]
    most = BREAK_MEDIANS * median(t for own in times for _, t in own) if any(times) else 0
    return [[(coder, t) for coder, t in own if t <= most] for own in times]


def _mean_time(times: Times) -> Estimate:
    if not any(times):
        return Undefined("It needs people's times, with suggestions shown and withheld.")
    sizes = np.array([len(own) for own in times])
    means = np.array([sum(t for _, t in own) for own in times]) / np.maximum(sizes, 1)
    return with_annotators(mean_of(means, sizes, (0, np.inf)), partial(_times_without_each, times))


def _times_without_each(*arms: Times) -> Iterator[RowWithout]:
    for row, of_arms in enumerate(zip(*arms, strict=True)):
        for coder in sorted({name for own in of_arms for name, _ in own if name}):
            kept = ([t for name, t in own if name != coder] for own in of_arms)
            yield row, coder, [x for own in kept for x in (sum(own), len(own))]


def _f1_difference(
    names: tuple[str, ...], arms: list[list[list[JudgementReading]]], pairs: Pairs, reason: str
) -> list[EstimateRequest]:
    """Requests the F1 in each arm, and the first minus the second."""
    found = [[[pair for x in own for pair in pairs(x)] for own in arm] for arm in arms]

    def without_each() -> Iterator[RowWithout]:
        for row, (one, other) in enumerate(zip(*found, strict=True)):
            for coder in coders_of([*one, *other]):
                yield row, coder, overlap(without(coder, one)) + overlap(without(coder, other))

    scores = [f1(arm, reason) for arm in found]
    difference = _contrast(scores, lambda x: f1_of(x[:3]) - f1_of(x[3:]), CORRELATION, without_each)
    return [
        EstimateRequest(name, None, each)
        for name, each in zip(names, [*scores, difference], strict=True)
    ]


def _contrast(
    arms: list[Estimate],
    finish: Callable[[np.ndarray], np.ndarray],
    bounds: tuple[float, float],
    without_each: Callable[[], Iterable[RowWithout]],
) -> Estimate:
    """Combines two arms' estimates. Its n is the smaller arm's, which limits its precision."""
    if undefined := next((x for x in arms if isinstance(x, Undefined)), None):
        return undefined
    if (n := min(x.n for x in arms)) < FEWEST_ITEMS:
        return Undefined(f"It needs {FEWEST_ITEMS} items on each side, and one side has {n}.", n)
    parts = np.hstack([x.parts for x in arms if isinstance(x, Statistic)])
    return with_annotators(Statistic(parts, finish, n, bounds), without_each)
