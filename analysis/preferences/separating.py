"""Separability by input, and how it goes with the consistency of people's ratings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from analysis.results import Resampling, Result, mean_result, signature
from analysis.stats.bootstrap import mean_interval
from annotation.preferences.separability import Alignment, Pair, consistency
from annotation.preferences.votes import Vote
from annotation.records import JSON

# An input, and two systems in the order of their names.
Case = tuple[str, Pair]
BINS = 10
NO_SAMPLES = "It needs two texts or more from a system for an input."
NO_SERIES = "It needs people who each rated two or more pairs of samples for one input."


def case_of(vote: Vote) -> Case:
    return str(vote.input), (min(vote.left, vote.right), max(vote.left, vote.right))


def alignment_results(
    cases: Mapping[Case, Alignment], systems: Sequence[str], stamp: JSON, resampling: Resampling
) -> list[Result]:
    """Each is a mean over inputs, and within an input over its pairs of systems."""
    own: dict[str, dict[str, float]] = {name: {} for name in systems}
    for (key, pair), each in cases.items():
        for name, value in zip(pair, each.own, strict=True):
            if value is not None:
                own[name][key] = value
    measures: list[tuple[str, str | None, dict[str, float]]] = [
        ("separability", None, by_input({case: x.separability for case, x in cases.items()})),
        *(("self_alignment", name, parts) for name, parts in own.items()),
        ("cross_alignment", None, by_input({case: x.cross for case, x in cases.items()})),
    ]
    return [mean_result(*x, stamp, resampling, NO_SAMPLES) for x in measures]


def consistencies(cast: Sequence[tuple[str | None, Vote]]) -> dict[Case, float]:
    """The mean over those raters who gave a case two votes or more."""
    answers: dict[tuple[Case, str], list[int]] = defaultdict(list)
    for rater, vote in cast:
        if rater:
            answers[case_of(vote), rater].append(
                round(2 * vote.score - 1) * (1 if vote.left < vote.right else -1)
            )
    rated = defaultdict(list)
    for (case, _), own in answers.items():
        if len(own) > 1:
            rated[case].append(consistency(own))
    return {case: fmean(own) for case, own in rated.items()}


def relation(
    deltas: Mapping[Case, float], steady: Mapping[Case, float], stamp: JSON, resampling: Resampling
) -> list[Result]:
    """Mean consistency, and its rank correlation with separability. Intervals resample inputs."""
    from scipy.stats import rankdata

    cases = sorted(steady.keys() & deltas.keys())
    points = np.array([(deltas[x], steady[x]) for x in cases]).reshape(-1, 2).round(9)

    def spearman(rows: np.ndarray) -> float:
        return (
            float(np.corrcoef(rankdata(rows, axis=0).T)[0, 1])
            if len(rows) > 2 and np.ptp(rows, axis=0).all()
            else np.nan
        )

    value, low, high = spearman(points), None, None
    inputs = np.unique([x for x, _ in cases], return_inverse=True)[1]
    size = int(inputs.max(initial=-1)) + 1
    if np.isfinite(value) and resampling.resamples and size > 2:
        random = np.random.default_rng(resampling.seed)
        times = (
            np.bincount(random.integers(size, size=size), minlength=size)
            for _ in range(resampling.resamples)
        )
        drawn = np.array([spearman(points.repeat(x[inputs], axis=0)) for x in times])
        if np.isfinite(drawn).mean() > 0.8:
            low, high = map(float, np.nanpercentile(drawn, [2.5, 97.5]))
    reason = "It needs three cases or more that differ in both." if cases else NO_SERIES
    measure = "separability_spearman"
    rho, why = (value, None) if np.isfinite(value) else (None, reason)
    return [
        mean_result(
            "consistency", None, by_input(steady), {"over": "inputs"}, resampling, NO_SERIES
        ),
        Result(measure, None, rho, low, high, size, why, signature(measure, stamp, resampling)),
    ]


def by_input(values: Mapping[Case, float]) -> dict[str, float]:
    found = defaultdict(list)
    for (key, _), value in values.items():
        found[key].append(value)
    return {key: fmean(own) for key, own in found.items()}


def histogram(values: Sequence[float]) -> list[JSON]:
    """From the most separable down. `above` is how many inputs come before each bar's."""
    values = [round(x, 9) for x in values]  # No bar can be as narrow as a rounding error.
    counts, edges = np.histogram(values, min(BINS, max(len(set(values)) // 2, 1)))
    return [
        {"low": float(edges[n]), "high": float(edges[n + 1]), "count": int(counts[n])}
        | {"percent": 100 * int(counts[n]) / len(values), "above": int(counts[n + 1 :].sum())}
        for n in reversed(range(len(counts)))
    ]


def curve(
    deltas: Mapping[Case, float], steady: Mapping[Case, float], resampling: Resampling
) -> JSON | None:
    """Consistency in up to five groups of equally many cases, by their separability."""
    cases = sorted(steady.keys() & deltas.keys(), key=lambda x: (deltas[x], x))
    if (groups := min(len(cases) // 3, 5)) < 2:
        return None
    points = []
    for rows in np.array_split(np.array([(deltas[x], steady[x]) for x in cases]), groups):
        bounds = mean_interval(rows[:, 1], resampling.resamples, resampling.seed) or (None, None)
        points.append((*map(float, rows.mean(axis=0)), *bounds))
    return {"kind": "line", "x": "Separability", "y": "Rating consistency", "points": points}
