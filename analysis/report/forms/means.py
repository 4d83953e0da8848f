"""A question's mean, shares or mean ranks. Each item weighs the same, however many answered it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from analysis.report.forms.pooling import PooledQuestion
from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.results import Resampling, Result
from manyvoices.stats.codes import Codes, CodesBuilder
from manyvoices.stats.means import mean_over_items
from manyvoices.stats.sampling_error import Bounds
from manyvoices.stats.statistic import SHARE, Estimate, Undefined

MAX_SHARES = 30


def question_results(pooled: PooledQuestion, resampling: Resampling) -> list[Result]:
    kind, keys = pooled.question.kind, list(pooled.categories)
    numeric = kind in ("scale", "number")
    if not (numeric or (kind in ("choice", "choices", "rank") and len(keys) <= MAX_SHARES)):
        return []
    codes, named = _codes(pooled, numeric)

    def mean(score: Callable[[Any], float], bounds: Bounds) -> Estimate:
        if not pooled.by_item:
            return Undefined("Nobody has answered this question.")
        return mean_over_items(codes, np.array([score(x) for x in codes.values], float), bounds)

    def of_option(key: str) -> EstimateRequest:
        if kind == "rank":
            return EstimateRequest(
                "mean_rank", key, mean(lambda x: x.index(key) + 1, (1, len(keys)))
            )
        return EstimateRequest("share", key, mean(lambda x: key in x, SHARE))

    if numeric:
        wanted = [EstimateRequest("mean", None, mean(float, _bounds(pooled, codes)))]
    else:
        wanted = [of_option(key) for key in keys]
    return estimate(wanted, {"over": "items"}, resampling, named)


def _codes(pooled: PooledQuestion, numeric: bool) -> tuple[Codes, bool]:
    """The answers, and whether any says who gave it. Options are coded as tuples of their keys."""
    coder, unknown = CodesBuilder("interval" if numeric else "nominal"), 0
    for item, values in pooled.by_item.items():
        for annotator, value in zip(pooled.annotators[item], values, strict=True):
            if not numeric:
                value = (value,) if pooled.question.kind == "choice" else tuple(value)
            # An anonymous answer is treated as its annotator's only one.
            unknown += annotator is None
            coder.add(item, annotator or f"unknown {unknown}", value)
    codes = coder.codes()
    return codes, unknown < len(codes.unit)


def _bounds(pooled: PooledQuestion, codes: Codes) -> Bounds:
    """The question's minimum and maximum, unless an earlier version allowed answers beyond them."""
    least, most = (getattr(pooled.question, name) for name in ("min", "max"))
    return (
        -math.inf if least is None or (codes.values < least).any() else least,
        math.inf if most is None or (codes.values > most).any() else most,
    )
