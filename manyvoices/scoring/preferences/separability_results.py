"""Separability by input, and how it goes with the consistency of people's ratings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from manyvoices.records import JSON
from manyvoices.results import LeftOut, Resampling, Result, mean_result, signature
from manyvoices.scoring.preferences.input_means import (
    error_over_inputs,
    interval_over_inputs,
    means_without,
)
from manyvoices.scoring.preferences.separability import SampleAlignment, SystemPair, consistency
from manyvoices.scoring.preferences.votes import Vote
from manyvoices.stats.arrays import Floats
from manyvoices.stats.intervals import TOO_FEW, Interval, interval_of_mean
from manyvoices.stats.statistic import CORRELATION, SHARE

# An input, and two systems in the order of their names.
Case = tuple[str, SystemPair]
# For each case, the consistency of each rater who gave it two votes or more.
Rated = Mapping[Case, Mapping[str, float]]
BINS = 10
SEPARABILITY = (-1, 1)
# The fewest inputs from which a rank correlation's error can be estimated.
LEAST_INPUTS = 10
NO_SAMPLES = "It needs two texts or more from a system for an input."
NO_SERIES = "It needs people who each rated two or more pairs of samples for one input."


def case_of(vote: Vote) -> Case:
    return str(vote.input), (min(vote.left, vote.right), max(vote.left, vote.right))


def alignment_results(
    cases: Mapping[Case, SampleAlignment],
    systems: Sequence[str],
    stamp: Mapping[str, object],
    resampling: Resampling,
) -> list[Result]:
    """Averages each figure over an input's pairs of systems, and then over inputs."""
    own: dict[str, dict[str, float]] = {name: {} for name in systems}
    for (key, pair), alignment in cases.items():
        for name, value in zip(pair, alignment.own, strict=True):
            if value is not None:
                own[name][key] = value
    measures: list[tuple[str, str | None, dict[str, float]]] = [
        ("separability", None, by_input({case: x.separability for case, x in cases.items()})),
        *(("self_alignment", name, parts) for name, parts in own.items()),
        ("cross_alignment", None, by_input({case: x.cross for case, x in cases.items()})),
    ]
    return [
        mean_result(
            *x, stamp, resampling, NO_SAMPLES, SEPARABILITY if x[0] == "separability" else SHARE
        )
        for x in measures
    ]


def consistencies(cast: Sequence[tuple[str | None, Vote]]) -> Rated:
    answers: dict[tuple[Case, str], list[int]] = defaultdict(list)
    for rater, vote in cast:
        if rater:
            answers[case_of(vote), rater].append(
                round(2 * vote.score - 1) * (1 if vote.left < vote.right else -1)
            )
    rated = defaultdict[Case, dict[str, float]](dict)
    for (case, rater), own in answers.items():
        if len(own) > 1:
            rated[case][rater] = consistency(own)
    return dict(rated)


def by_case(rated: Rated) -> dict[Case, float]:
    return {case: fmean(own.values()) for case, own in rated.items()}


def consistency_results(
    deltas: Mapping[Case, float], rated: Rated, stamp: Mapping[str, object], resampling: Resampling
) -> list[Result]:
    """Returns the mean consistency, and its rank correlation with separability."""
    parts, settings = by_input(by_case(rated)), {"over": "inputs"}
    mean = mean_result(
        "consistency", None, parts, settings, resampling, NO_SERIES, SHARE, _inputs_without(rated)
    )
    shared = {case: rated[case] for case in sorted(rated.keys() & deltas.keys())}
    inputs = len({key for key, _ in shared})
    value, interval = _spearman(deltas, shared)
    if value is not None and not resampling.resamples:
        interval = Interval(None)
    elif value is not None and inputs < LEAST_INPUTS:
        interval = Interval(None, TOO_FEW)
    measure, (low, high) = "separability_spearman", interval.bounds or (None, None)
    signed = signature(measure, {**stamp, **interval.settings}, resampling)
    return [mean, Result(measure, None, value, low, high, inputs, interval.reason, signed)]


def _inputs_without(rated: Rated) -> LeftOut:
    """Each input's consistency without each of its raters."""
    means, without = by_case(rated), means_without(rated)
    cases = defaultdict[str, list[Case]](list)
    for case in rated:
        cases[case[0]].append(case)
    left_out: dict[tuple[str, str], float | None] = {}
    for key, rater in {(case[0], rater) for case, rater in without}:
        values = (without.get((case, rater), means[case]) for case in cases[key])
        left = [value for value in values if value is not None]
        left_out[key, rater] = fmean(left) if left else None
    return left_out


def _spearman(deltas: Mapping[Case, float], rated: Rated) -> tuple[float | None, Interval]:
    """The interval is that of a mean of each case's influence on the correlation of the ranks."""
    from scipy.stats import rankdata, zscore

    means = by_case(rated)
    points = np.array([(deltas[x], means[x]) for x in rated]).reshape(-1, 2).round(9)
    if len(points) < 3 or not np.ptp(points, axis=0).all():
        return None, Interval(
            None, "It needs three cases or more that differ in both." if rated else NO_SERIES
        )
    first, second = zscore(rankdata(points, axis=0)).T
    value = float(np.clip(np.mean(first * second), -1, 1))

    def influence(x: Floats, y: Floats) -> list[float]:
        return list(x * y - value * (x**2 + y**2) / 2)

    without, order = means_without(rated), np.argsort(points[:, 1])
    places = {case: n for n, case in enumerate(rated)}
    moved = np.interp(np.array([*without.values()], float), points[order, 1], second[order])
    after = influence(first[[places[case] for case, _ in without]], moved)
    error = error_over_inputs(
        dict(zip(rated, influence(first, second), strict=True)),
        {key: None if without[key] is None else x for key, x in zip(without, after, strict=True)},
    )
    return value, interval_of_mean(value, error, CORRELATION)


def by_input(values: Mapping[Case, float]) -> dict[str, float]:
    grouped = defaultdict(list)
    for (key, _), value in values.items():
        grouped[key].append(value)
    return {key: fmean(own) for key, own in grouped.items()}


def histogram(values: Sequence[float]) -> list[JSON]:
    """Returns the bars, most separable first. `above` counts the inputs in earlier bars."""
    values = [round(x, 9) for x in values]  # No bar can be as narrow as a rounding error.
    counts, edges = np.histogram(values, min(BINS, max(len(set(values)) // 2, 1)))
    return [
        {"low": float(edges[n]), "high": float(edges[n + 1]), "count": int(counts[n])}
        | {"percent": 100 * int(counts[n]) / len(values), "above": int(counts[n + 1 :].sum())}
        for n in reversed(range(len(counts)))
    ]


def consistency_curve(
    deltas: Mapping[Case, float], rated: Rated, resampling: Resampling
) -> JSON | None:
    """Consistency in up to five groups of equally many cases, by their separability."""
    cases = sorted(rated.keys() & deltas.keys(), key=lambda x: (deltas[x], x))
    if (groups := min(len(cases) // 3, 5)) < 2:
        return None
    points = []
    for places in np.array_split(np.arange(len(cases)), groups):
        own = {cases[n]: rated[cases[n]] for n in places}
        means = by_case(own)
        interval = interval_over_inputs(means, means_without(own), SHARE)
        bounds = interval.bounds if interval.bounds and resampling.resamples else (None, None)
        points.append((fmean(deltas[x] for x in own), fmean(means.values()), *bounds))
    return {"kind": "line", "x": "Separability", "y": "Rating consistency", "points": points}
