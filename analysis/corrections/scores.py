"""Precision, recall and F0.5 of counts pooled over sentences, which the intervals resample."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.corrections.maxmatch import Counts
from analysis.pairing import Pair
from analysis.results import Resampling, Result, signature

MEASURES = ("precision", "recall", "f0.5")
# Bounds the memory of one block of resamples.
_CELLS = 2_000_000
_Array = NDArray[np.float64]


def measured(counts: ArrayLike) -> _Array:
    """The last axis of counts becomes one of MEASURES. Each is 1 on a zero denominator."""
    correct, proposed, gold = np.moveaxis(np.asarray(counts, dtype=float), -1, 0)
    above = np.stack([correct, correct, 5 * correct], axis=-1)
    below = np.stack([proposed, gold, 4 * proposed + gold], axis=-1)
    return np.where(below > 0, above / np.maximum(below, 1), 1.0)


def results(
    subject: str | None,
    counts: Mapping[str, Counts],
    settings: Mapping[str, object],
    resampling: Resampling,
    prefix: str = "",
) -> list[Result]:
    """One for each of MEASURES, from the counts by sentence."""
    rows, found = list(counts.values()), []
    drawn = measured(_resampled(rows, resampling)) if rows else np.empty((0, 3))
    for column, name in enumerate(prefix + x for x in MEASURES):
        value = float(measured(np.sum(rows, axis=0))[column]) if rows else None
        low, high = _interval(drawn[:, column])
        reason = None if rows else "There are no sentences to score."
        stamp = signature(name, settings, resampling)
        found.append(Result(name, subject, value, low, high, len(rows), reason, stamp))
    return found


def difference(
    measure: str,
    names: tuple[str, str],
    one: Mapping[str, Counts],
    other: Mapping[str, Counts],
    settings: Mapping[str, object],
    resampling: Resampling,
) -> Pair:
    """`{measure}_difference`: F0.5 of one less the other, on the sentences that they share.

    Its p has yet to be `corrected`.
    """
    name, subject = f"{measure.removesuffix('_difference')}_difference", " − ".join(names)
    rows = [(*own, *other[key]) for key, own in one.items() if key in other]
    value = low = high = p = None
    if rows:
        value, drawn = float(_gap(np.sum(rows, axis=0))), _gap(_resampled(rows, resampling))
        low, high = _interval(drawn)
        p = _p(value, drawn, sum(x[:3] != x[3:] for x in rows))
    reason = None if rows else "The two share no sentence."
    stamp = signature(name, settings, resampling)
    found = Result(name, subject, value, low, high, len(rows), reason, stamp)
    return Pair(*names, found, p, "paired-bootstrap")


def _gap(totals: _Array) -> _Array:
    return measured(totals[..., :3])[..., -1] - measured(totals[..., 3:])[..., -1]


def _p(gap: float, drawn: _Array, differing: int) -> float | None:
    """Never below what a sign test could give, as few sentences understate the error."""
    if len(drawn) < 2:
        return None
    if abs(gap) < 1e-12:
        return 1.0
    error = max(float(np.std(drawn, ddof=1)), 1e-15)
    return max(math.erfc(abs(gap) / error / math.sqrt(2)), math.ldexp(2, -differing))


def _resampled(rows: Sequence[Sequence[int]], resampling: Resampling) -> _Array:
    """The totals of each resample, whatever the order of the rows. One row has none."""
    distinct, times = np.unique(np.asarray(rows, dtype=float), axis=0, return_counts=True)
    random, block = np.random.default_rng(resampling.seed), max(1, _CELLS // len(distinct))
    totals = np.empty((resampling.resamples if len(rows) > 1 else 0, distinct.shape[1]))
    for start in range(0, len(totals), block):
        part = totals[start : start + block]
        part[:] = random.multinomial(len(rows), times / len(rows), len(part)) @ distinct
    return totals


def _interval(drawn: _Array) -> tuple[float | None, float | None]:
    if not len(drawn):
        return None, None
    low, high = np.percentile(drawn, [2.5, 97.5])
    return float(low), float(high)
