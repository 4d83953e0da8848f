"""Paired tests between systems' scores on ratings, allowing for items and annotators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.paired_tests import (
    PairedTest,
    holm_corrected,
    interval_of_difference,
    paired_p,
    with_settings,
)
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.influences import difference
from manyvoices.stats.statistic import Statistic


def paired_tests(
    scores: Sequence[EstimateRequest],
    settings: Mapping[str, object],
    resampling: Resampling,
    named: bool,
) -> list[Result]:
    """Tests all pairs of one measure's scores on the same items, with Holm's correction."""
    pairs = holm_corrected(_pairs(scores, settings, resampling, named))
    return [result for pair in pairs for result in pair.results]


def _pairs(
    scores: Sequence[EstimateRequest],
    settings: Mapping[str, object],
    resampling: Resampling,
    named: bool,
) -> Iterator[PairedTest]:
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
        (result,) = estimate([wanted], settings, replace(resampling, resamples=0), named)
        p, stamp = None, {"resamples": str(resampling.resamples)}
        if result.value is not None:
            error = gap.sampling_error(named)
            p = paired_p(result.value, error, error.items if error else 0)
            if resampling.resamples:
                interval = interval_of_difference(result.value, error, first.bounds)
                low, high = interval.bounds or (None, None)
                result = replace(result, low=low, high=high, reason=interval.reason)
                stamp |= interval.settings
        yield PairedTest(
            *names, replace(result, signature=with_settings(result.signature, stamp)), p
        )
