"""Paired tests between systems' scores on ratings, allowing for items and annotators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.paired_tests import Pair, corrected, paired_p
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.influences import difference
from manyvoices.stats.statistic import Statistic


def paired_tests(
    scores: Sequence[EstimateRequest],
    settings: Mapping[str, object],
    resampling: Resampling,
    named: bool,
) -> list[Result]:
    """Of one measure, on the same items. Holm's correction is for all the pairs."""
    pairs = corrected(_pairs(scores, settings, resampling, named))
    return [result for pair in pairs for result in pair.results]


def _pairs(
    scores: Sequence[EstimateRequest],
    settings: Mapping[str, object],
    resampling: Resampling,
    named: bool,
) -> Iterator[Pair]:
    for one, other in combinations(scores, 2):
        first, second = one.estimate, other.estimate
        if not (isinstance(first, Statistic) and isinstance(second, Statistic)):
            continue
        # Direct choices rest on other pairs of items than means do.
        if (one.settings.get("from") == "choices") != (other.settings.get("from") == "choices"):
            continue
        names, gap = (one.subject or "", other.subject or ""), difference(first, second)
        wanted = replace(
            one, measure=f"{one.measure}_difference", subject=" − ".join(names), estimate=gap
        )
        (result,) = estimate([wanted], settings, resampling, named)
        yield Pair(*names, result, _p_value(gap, named))


def _p_value(gap: Statistic, named: bool) -> float | None:
    if not np.isfinite(gap.value) or (error := gap.sampling_error(named)) is None:
        return None
    return paired_p(gap.value, error, error.items)
