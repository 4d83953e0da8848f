"""Each metric's correlation with people, and the tests between metrics, as results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from manyvoices.inference.paired_tests import holm
from manyvoices.meta_evaluation.binned_ranks import BINS
from manyvoices.meta_evaluation.bootstrap import (
    Progress,
    ResampledAxes,
    bootstrap_correlations,
    is_binned,
)
from manyvoices.meta_evaluation.influence import CellJudgements, effects
from manyvoices.meta_evaluation.jackknife import jackknife_interval
from manyvoices.meta_evaluation.levels import (
    Coefficient,
    Level,
    correlate,
    correlate_at_level,
    shared_cells,
)
from manyvoices.meta_evaluation.significance import (
    Swap,
    permutation_test,
    swaps_to_test,
    williams_test,
)
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, signature
from manyvoices.stats.arrays import Floats
from manyvoices.stats.intervals import Interval
from manyvoices.text.strings import counted

# Permutations for each test in a family, so that a corrected p can be as low as 0.02.
PER_TEST = 50
FEW_SYSTEMS = 10
# With fewer systems than this, resampling them gives too narrow a system-level interval.
LEAST_SYSTEMS = 4
# With fewer inputs than this, the noise in the systems' means pulls their correlation far down.
FEW_INPUTS = 10
Resample = Literal["auto", ResampledAxes]
_POINTS = {"system": "systems", "summary": "inputs", "global": "cells"}


@dataclass(frozen=True)
class Method:
    level: Level = "system"
    coefficient: Coefficient = "kendall"
    # What the bootstrap draws. With "auto", the interval comes from a jackknife instead.
    resample: Resample = "both"
    # What the permutation test swaps.
    swap: Swap = "auto"


def correlations(
    people: Floats,
    metrics: Mapping[str, Floats],
    method: Method = Method(),
    resampling: Resampling = Resampling(),  # noqa: B008
    feedback: ProgressReporter | None = None,
    judgements: CellJudgements | None = None,
) -> list[Result]:
    """Returns each metric's `correlation` and, unless at global level, its `misorder_rate`.

    The tables are systems × inputs, with NaN for a missing cell.
    """
    feedback, results = feedback or ProgressReporter(), list[Result]()
    if method.level == "system" and 2 < len(people) < FEW_SYSTEMS:
        feedback.note(f"With {len(people)} systems, a system-level correlation says little.")
    for done, (name, table) in enumerate(metrics.items()):
        tables, judged = _shared_data([table, people], judgements)
        progress = _step_progress(feedback, "Resampling", done, len(metrics))
        results.append(
            correlation := _correlation(name, tables, judged, method, resampling, progress)
        )
        if method.level != "global":
            if method.coefficient != "kendall":
                by_pairs = replace(method, coefficient="kendall")
                correlation = _correlation(name, tables, judged, by_pairs, resampling, progress)
            value, low, high = (
                None if x is None else (1 - x) / 2
                for x in (correlation.value, correlation.high, correlation.low)
            )
            stamp = correlation.signature.replace("correlation", "misorder_rate", 1)
            results.append(
                Result(
                    "misorder_rate",
                    name,
                    value,
                    low,
                    high,
                    correlation.n,
                    correlation.reason,
                    stamp,
                )
            )
    return results


def comparisons(
    people: Floats,
    metrics: Mapping[str, Floats],
    method: Method = Method(),
    resampling: Resampling = Resampling(),  # noqa: B008
    feedback: ProgressReporter | None = None,
    judgements: CellJudgements | None = None,
) -> list[Result]:
    """Compares each two metrics in both orders, as `a > b`, on the cells that they share.

    The measures are `correlation_difference`, `permutation_p` and, for Pearson, `williams_p`.
    Each p also comes with the suffix `_holm`, corrected for all the ordered pairs.
    """
    feedback, results = feedback or ProgressReporter(), list[Result]()
    pairs = list(combinations(metrics, 2))
    if resampling.resamples:
        enough = max(resampling.resamples, PER_TEST * 2 * len(pairs))
        resampling = replace(resampling, resamples=enough)
    if pairs and resampling.resamples:
        _note_limits(method, np.shape(people), 2 * len(pairs), feedback)
    for done, (a, b) in enumerate(pairs):
        progress = _step_progress(feedback, "Comparing the metrics", done, len(pairs))
        tables, judged = _shared_data([metrics[a], metrics[b], people], judgements)
        results += _compare_metrics(a, b, tables, judged, method, resampling, progress)
    for measure in ("permutation_p", "williams_p"):
        tests, name = [x for x in results if x.measure == measure], f"{measure}_holm"
        results += [
            replace(x, measure=name, value=p, signature=x.signature.replace(measure, name, 1))
            for x, p in zip(tests, holm([x.value for x in tests]), strict=True)
        ]
    return results


def _shared_data(
    tables: list[Floats], judgements: CellJudgements | None
) -> tuple[list[Floats], CellJudgements | None]:
    """Keeps the cells that all tables have, and their judgements. People's table is last."""
    shared = shared_cells(*tables)
    if judgements is None or not np.nan_to_num(shared[-1]).any():
        return shared, None
    present = np.logical_and.reduce([np.isfinite(table) for table in tables])
    return shared, judgements.among(
        present, np.nanmax(abs(shared[-1])) / abs(tables[-1][present]).max()
    )


def _note_limits(
    method: Method, shape: tuple[int, ...], tests: int, feedback: ProgressReporter
) -> None:
    swapped = swaps_to_test(method.swap, method.level, *shape)
    if "systems" not in swapped and shape[0] > 1:
        feedback.note(
            f"Tests that swap {method.swap} hold for these systems only. With other systems, "
            "the metric that leads here may well not."
        )
    elif "systems" in swapped and tests / 2 ** shape[0] >= 0.05:
        feedback.note(
            f"With {counted(shape[0], 'system')}, no lead can be told from chance. To compare the "
            "metrics on these systems only, have the tests swap whole inputs."
        )


def _step_progress(feedback: ProgressReporter, step: str, done: int, total: int) -> Progress:
    return lambda share: feedback.progress(step, int(100 * (done + share) / total), 100)


def _sub_progress(progress: Progress, done: int, total: int) -> Progress:
    return lambda share: progress((done + share) / total)


def _point_estimate(x: Floats, y: Floats, method: Method) -> tuple[float | None, int, str | None]:
    """Returns the correlation, its n, and the reason if it is undefined."""
    level, cells = method.level, int(np.isfinite(x).sum())
    if not cells:
        return None, 0, "No output has a score from both the metric and people."
    n = len(x) if level == "system" else cells
    if level == "summary":
        n = int(np.isfinite(correlate(x, y, "pearson")).sum())
        if not n:
            return None, 0, "On no input do the systems differ for both the metric and people."
    elif n < 3:
        return None, n, f"Fewer than three {_POINTS[level]} have both scores."
    if np.isnan(value := correlate_at_level(x, y, level, method.coefficient)):
        whose = (
            "People's" if np.isnan(correlate_at_level(y, y, level, "pearson")) else "The metric's"
        )
        return None, n, f"{whose} score is the same for all {_POINTS[level]}."
    return float(value), n, None


def _correlation(
    name: str,
    tables: list[Floats],
    judgements: CellJudgements | None,
    method: Method,
    resampling: Resampling,
    progress: Progress,
) -> Result:
    (x, y), level, coefficient, over = tables, method.level, method.coefficient, method.resample
    value, n, reason = _point_estimate(x, y, method)
    if value is None or not resampling.resamples:
        interval = Interval(None, reason)
    elif level == "system" and over != "inputs" and n < LEAST_SYSTEMS:
        interval = Interval(None, f"An interval needs at least {LEAST_SYSTEMS} systems.")
    elif over == "auto":
        interval = jackknife_interval(x, y, value, level, coefficient, judgements, progress)
    else:
        drawn = bootstrap_correlations(x, y, level, coefficient, over, resampling, progress)
        noisy = level == "system" and over != "systems" and 1 < x.shape[1] < FEW_INPUTS
        interval = _percentiles(drawn, value, noisy)
    settings: dict[str, object] = {"level": level, "coefficient": coefficient, "resampled": over}
    if over != "auto" and interval.bounds and is_binned(x, level, coefficient):
        settings["bins"] = BINS
    stamp = signature(
        "correlation",
        settings | (interval.settings if over == "auto" and interval.bounds else {}),
        resampling,
    )
    low, high = interval.bounds or (None, None)
    return Result("correlation", name, value, low, high, n, interval.reason, stamp)


def _percentiles(drawn: Floats, value: float, noisy: bool) -> Interval:
    """The bootstrap's interval. The systems' means are `noisy` if they rest on few inputs."""
    drawn = drawn[np.isfinite(drawn)].clip(-1, 1)
    low, middle, high = np.percentile(drawn, [2.5, 50, 97.5]) if len(drawn) else (0, 0, 0)
    if high - low < 1e-9:
        reason = "The resamples are all alike, so the data cannot say how uncertain it is."
        return Interval(None, reason)
    if noisy:
        # Noise pulls the resamples below the value about as far as it pulls that below the truth.
        shift = 2 * (value - middle)
        low, high = max(min(low, low + shift), -1), min(max(high, high + shift), 1)
    return Interval((float(low), float(high)))


def _annotator_widening(
    tables: list[Floats], judgements: CellJudgements | None, level: Level
) -> tuple[float, dict[str, str]]:
    """Returns how many times annotators widen a lead's error, and the signature's setting."""
    if judgements is None:
        return 1, {}
    first, second = (effects(table, tables[2], level) for table in tables[:2])
    if len(first.of_members) < 2:
        return 1, {}
    error = (first - second).annotators_error(judgements)
    return max(error.widening, 1) if error.over_items.varies else 1, {"random": error.random}


def _compare_metrics(
    a: str,
    b: str,
    tables: list[Floats],
    judgements: CellJudgements | None,
    method: Method,
    resampling: Resampling,
    progress: Progress,
) -> Iterator[Result]:
    level, coefficient = method.level, method.coefficient
    (first, n, one), (second, m, other) = (
        _point_estimate(x, tables[2], method) for x in tables[:2]
    )
    gaps = permuted = by_formula = None
    swapped = swaps_to_test(method.swap, level, *tables[0].shape)
    # Outputs that share a system or an input are not the independent points that Williams needs.
    independent = level == "system" or (level == "global" and 1 in tables[0].shape)
    sampled: dict[str, str] = {}
    if first is not None and second is not None:
        wider, sampled = _annotator_widening(tables, judgements, level)
        gaps = first - second, second - first
        if resampling.resamples:
            tests = [
                permutation_test(tables, level, coefficient, swap, resampling, part, wider)
                for done, swap in enumerate(swapped)
                for part in [_sub_progress(progress, done, len(swapped))]
            ]
            permuted = max(p for p, _ in tests), max(p for _, p in tests)
        if coefficient == "pearson" and independent:
            by_formula = williams_test(tables, level, n, wider)
    test = {"sides": 1, **sampled}
    measures = {
        "correlation_difference": (gaps, {}, ""),
        "permutation_p": (permuted, {"swap": "+".join(swapped), **test}, "It needs resamples."),
    }
    if coefficient == "pearson":
        lack = "Williams's test needs four independent points or more, such as systems' means."
        measures["williams_p"] = by_formula, test, lack
    for measure, (values, own, lack) in measures.items():
        stamp = signature(measure, {"level": level, "coefficient": coefficient, **own}, resampling)
        reason = None if values else one or other or lack
        for subject, value in zip((f"{a} > {b}", f"{b} > {a}"), values or [None] * 2, strict=True):
            yield Result(measure, subject, value, None, None, min(n, m), reason, stamp)
