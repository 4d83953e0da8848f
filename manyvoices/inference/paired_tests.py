"""Paired comparisons between systems, on the items that each two share. Imports no Django."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from manyvoices.results import LeftOut, Resampling, Result, error_of_mean, mean_result, setting_of
from manyvoices.stats.sampling_error import UNBOUNDED, Bounds, SamplingError
from manyvoices.stats.statistic import NO_VARIATION, Interval, interval_of_mean

SIGNIFICANT = 0.05
# Below this, a gap is rounding.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class PairedTest:
    first: str
    second: str
    # The first's score less the second's.
    difference: Result
    # To be `holm_corrected` for all the pairs before it is reported. None where there is no test.
    p: float | None
    test: str = "paired-t"

    @property
    def told_apart(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANT

    @property
    def results(self) -> list[Result]:
        own = self.difference
        measure = own.measure.removesuffix("_difference") + "_p"
        stamp = own.signature.replace(own.measure, f"{measure}|test:{self.test}|correction:holm", 1)
        lack = own.reason if own.value is None else "A test needs two items."
        reason = None if self.p is not None else lack
        return [own, Result(measure, own.subject, self.p, None, None, own.n, reason, stamp)]


def paired_comparisons(results: Sequence[Result], resampling: Resampling) -> list[PairedTest]:
    """Of one measure, whose `parts` each result has. Each is set against those after it."""
    pairs = []
    for a, b in combinations([x for x in results if x.parts], 2):
        gaps = {item: value - b.parts[item] for item, value in a.parts.items() if item in b.parts}
        names, reason = (a.subject or "", b.subject or ""), "The two systems share no item."
        measure, subject = f"{a.measure}_difference", " − ".join(names)
        found = mean_result(measure, subject, gaps, {}, replace(resampling, resamples=0), reason)
        stamp, p = a.signature.replace(a.measure, measure, 1), None
        if found.value is not None:
            error = error_of_mean(gaps, _left_out_of_gaps(a, b, gaps), a.members)
            p = paired_p(found.value, error, sum(abs(gap) > _NEGLIGIBLE for gap in gaps.values()))
            interval = interval_of_difference(found.value, error, a.bounds)
            stamp = with_settings(stamp, interval.settings)
            if resampling.resamples:
                low, high = interval.bounds or (None, None)
                found = replace(found, low=low, high=high, reason=interval.reason)
        found = replace(found, signature=stamp, parts={})
        if a.value is None or b.value is None:  # One of the two has too few items to be ranked.
            found = found.stamped("|pair:shared-items")
        pairs.append(PairedTest(*names, found, p))
    return holm_corrected(pairs)


def interval_of_difference(gap: float, error: SamplingError | None, bounds: Bounds) -> Interval:
    """Of two figures that lie within `bounds`. It is the t interval, which agrees with the test."""
    span = bounds[1] - bounds[0]
    if error and not error.varies:
        return interval_of_mean(gap, error, (-span, span))
    found = interval_of_mean(gap, error, UNBOUNDED)
    ends = found.bounds
    return replace(found, bounds=ends and (max(ends[0], -span), min(ends[1], span)))


def paired_p(gap: float, error: SamplingError | None, differing: int) -> float | None:
    """Never below what a sign test could give on the `differing` items: few understate an error."""
    if error is None:
        return None
    if abs(gap) < _NEGLIGIBLE:
        return 1.0
    return min(max(error.p_value(gap) if error.varies else 0, math.ldexp(2, -differing)), 1.0)


def with_settings(signature: str, settings: Mapping[str, str]) -> str:
    """With new values for those of the settings that the signature has."""
    for name, value in settings.items():
        before = setting_of(signature, name)
        signature = signature.replace(f"|{name}:{before}|", f"|{name}:{value}|")
    return signature


def holm_corrected(pairs: Iterable[PairedTest]) -> list[PairedTest]:
    """With each p raised by Holm's correction for all of them, and intervals that agree with it."""
    pairs = list(pairs)
    ps = holm([x.p for x in pairs])
    return [_reconciled(replace(pair, p=p)) for pair, p in zip(pairs, ps, strict=True)]


def _reconciled(pair: PairedTest) -> PairedTest:
    """Makes the interval hold 0 exactly when the test cannot tell the two systems apart.

    The test is stricter than the t interval when few items differ or many pairs are tested.
    """
    found = pair.difference
    low, high = found.low, found.high
    if pair.p is None or low is None or high is None:
        return pair
    if not pair.told_apart:
        found = replace(found, low=min(low, 0.0), high=max(high, 0.0))
    elif low <= 0 <= high:
        # Every item has the same gap. Its sign is then sure, but nothing shows how it varies.
        found = replace(found, low=None, high=None, reason=NO_VARIATION)
    return replace(pair, difference=found)


def holm(ps: Sequence[float | None]) -> list[float | None]:
    tested = sorted((p, n) for n, p in enumerate(ps) if p is not None)
    found, highest = list(ps), 0.0
    for rank, (p, number) in enumerate(tested):
        found[number] = highest = min(max(highest, p * (len(tested) - rank)), 1.0)
    return found


def _left_out_of_gaps(a: Result, b: Result, gaps: Mapping[str, float]) -> LeftOut:
    found = {}
    for key in (key for key in {*a.left_out, *b.left_out} if key[0] in gaps):
        first, second = (x.left_out.get(key, x.parts[key[0]]) for x in (a, b))
        found[key] = None if first is None or second is None else first - second
    return found
