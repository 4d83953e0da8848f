"""Precision, recall and F0.5 of counts pooled over sentences, with jackknife intervals.

Precision is correct / proposed edits, recall is correct / gold, and F0.5 is 5 correct / (4 proposed
+ gold), as in Dahlmeier and Ng (2012). Sentences and correctors are both a sample.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from manyvoices.inference.paired_tests import PairedTest, interval_of_difference, paired_p
from manyvoices.results import Resampling, Result, signature
from manyvoices.scoring.corrections.maxmatch import Counts
from manyvoices.stats.arrays import Floats
from manyvoices.stats.intervals import Interval, interval_of_mean
from manyvoices.stats.sampling_error import Influences, SamplingError, sampling_error
from manyvoices.stats.statistic import SHARE

MEASURES = ("precision", "recall", "f0.5")
# By sentence and then by corrector, the counts without that person's golds. None if none is left.
LeftOutCounts = Mapping[str, Mapping[str, Counts | None]]
_NO_EDITS = "An interval needs two sentences with edits."


@dataclass(frozen=True)
class _CorrectorEffects:
    # By sentence and corrector, how much lower a figure would be without that person's golds.
    lower: Mapping[tuple[str, str], float] = field(default_factory=dict)
    # By corrector, the share of the figure's denominator that would go with them.
    lost: Mapping[str, float] = field(default_factory=dict)

    def __sub__(self, other: "_CorrectorEffects") -> "_CorrectorEffects":
        cells, names = {*self.lower, *other.lower}, {*self.lost, *other.lost}
        return _CorrectorEffects(
            {cell: self.lower.get(cell, 0) - other.lower.get(cell, 0) for cell in cells},
            {name: max(self.lost.get(name, 0), other.lost.get(name, 0)) for name in names},
        )


def measures_of(counts: ArrayLike) -> Floats:
    """Turns the last axis from counts into MEASURES. Each is 1 on a zero denominator."""
    above, below = _fractions(counts)
    return np.where(below > 0, above / np.maximum(below, 1), 1.0)


def without_each(golds: Mapping[str, Sequence[tuple[str | None, Counts]]]) -> LeftOutCounts:
    """Finds the best counts without each corrector, from each sentence's (author, counts)."""
    if not golds:
        return {}
    # The gold that raises the corpus's F0.5 most depends on about how high that is.
    rough = measures_of(np.sum([max(x for _, x in own) for own in golds.values()], axis=0))[-1]

    def merit(counts: Counts) -> float:
        return float(5 * counts[0] - rough * (4 * counts[1] + counts[2]))

    return {
        sentence: {
            name: max((x for author, x in own if author != name), key=merit, default=None)
            for name, _ in own
            if name
        }
        for sentence, own in golds.items()
    }


def results(
    subject: str | None,
    counts: Mapping[str, Counts],
    settings: Mapping[str, object],
    resampling: Resampling,
    prefix: str = "",
    without: LeftOutCounts | None = None,
) -> list[Result]:
    """Returns a result for each of MEASURES, from the counts by sentence."""
    reported = []
    for column, name in enumerate(prefix + x for x in MEASURES):
        value, interval = None, Interval(None, "There are no sentences to score.")
        if counts:
            value, interval = float(measures_of(_rows(counts).sum(axis=0))[column]), Interval(None)
        if value is not None and resampling.resamples:
            # A sentence that adds nothing to the denominator says nothing about the figure.
            used = _fractions(_rows(counts))[1][:, column] > 0
            effects = _corrector_effects(counts, without or {}, column)
            error = _error(_sentence_effects(counts, column)[used], effects)
            interval = interval_of_mean(value, error, SHARE)
            interval = interval if error else replace(interval, reason=_NO_EDITS)
        reported.append(_result(name, subject, value, interval, len(counts), settings, resampling))
    return reported


def difference(
    measure: str,
    names: tuple[str, str],
    one: Mapping[str, Counts],
    other: Mapping[str, Counts],
    settings: Mapping[str, object],
    resampling: Resampling,
    without: tuple[LeftOutCounts, LeftOutCounts] = ({}, {}),
) -> PairedTest:
    """Tests the F0.5 of one minus that of the other, on the sentences that they share.

    The p has yet to be `holm_corrected`.
    """
    name, subject = f"{measure.removesuffix('_difference')}_difference", " − ".join(names)
    shared = one.keys() & other.keys()
    one, other = ({key: own[key] for key in shared} for own in (one, other))
    value, p, interval = None, None, Interval(None, "The two share no sentence.")
    if shared:
        value = float(np.subtract(*(measures_of(_rows(x).sum(axis=0))[-1] for x in (one, other))))
        first, second = map(_corrector_effects, (one, other), without)
        used = (_rows(one) + _rows(other)).any(axis=1)
        error = _error((_sentence_effects(one) - _sentence_effects(other))[used], first - second)
        p = paired_p(value, error, sum(one[key] != other[key] for key in shared))
        interval = interval_of_difference(value, error, SHARE)
        interval = interval if resampling.resamples else Interval(None)
    result = _result(name, subject, value, interval, len(shared), settings, resampling)
    return PairedTest(*names, result, p, "paired-jackknife")


def _fractions(counts: ArrayLike) -> tuple[Floats, Floats]:
    correct, proposed, gold = np.moveaxis(np.asarray(counts, dtype=float), -1, 0)
    above = np.stack([correct, correct, 5 * correct], axis=-1)
    return above, np.stack([proposed, gold, 4 * proposed + gold], axis=-1)


def _rows(counts: Mapping[str, Counts]) -> Floats:
    """Sorts the sentences, so that the order of the input does not change the last digits."""
    return np.array([counts[key] for key in sorted(counts)], dtype=float)


def _changes(total: Floats, others: Floats, column: int) -> Floats:
    """Returns how much lower the figure is with each other total, or 0 where it is undefined."""
    lower = measures_of(total)[column] - measures_of(others)[:, column]
    return np.where(_fractions(others)[1][:, column] > 0, lower, 0)


def _sentence_effects(counts: Mapping[str, Counts], column: int = -1) -> Floats:
    rows = _rows(counts)
    return _changes(rows.sum(axis=0), rows.sum(axis=0) - rows, column)


def _corrector_effects(
    counts: Mapping[str, Counts], without: LeftOutCounts, column: int = -1
) -> _CorrectorEffects:
    cells = [(key, name) for key in sorted(counts) for name in without.get(key, ())]
    if not cells:
        return _CorrectorEffects()
    after, total = [without[key][name] for key, name in cells], _rows(counts).sum(axis=0)
    swapped = np.array([x or (0, 0, 0) for x in after]) - [counts[key] for key, _ in cells]
    effects, gone = _changes(total, total + swapped, column), np.array([x is None for x in after])
    # Any further gold raises a score, whoever made it. Only what is beyond that is the person's.
    kind = np.where(gone, 0, [len(without[key]) for key, _ in cells])
    effects -= (np.bincount(kind, effects) / np.maximum(np.bincount(kind), 1))[kind]
    names, person = np.unique([name for _, name in cells], return_inverse=True)
    sizes = _fractions([counts[key] for key, _ in cells])[1][:, column]
    lost = np.bincount(person, gone * sizes) / max(_fractions(total)[1][column], 1)
    if lost.max() == 1:
        return _CorrectorEffects()
    return _CorrectorEffects(
        dict(zip(cells, effects.tolist(), strict=True)),
        dict(zip(names.tolist(), lost.tolist(), strict=True)),
    )


def _error(of_sentences: Floats, of_correctors: _CorrectorEffects) -> SamplingError | None:
    if (count := len(of_sentences)) < 2:
        return None
    cells = sorted(of_correctors.lower)
    sentence, person = (
        np.unique([cell[n] for cell in cells], return_inverse=True)[1].astype(np.int32)
        for n in (0, 1)
    )
    loads = Counter(name for _, name in cells)
    effects = np.array([of_correctors.lower[cell] for cell in cells])
    weights = np.array([of_correctors.lost[name] / loads[name] for _, name in cells])
    influences = Influences(sentence, person, effects, weights)
    return sampling_error(of_sentences * (count - 1) / count, influences)


def _result(
    measure: str,
    subject: str | None,
    value: float | None,
    interval: Interval,
    n: int,
    settings: Mapping[str, object],
    resampling: Resampling,
) -> Result:
    method = {"variance": "jackknife", **interval.settings} if n else {}
    low, high = interval.bounds or (None, None)
    stamp = signature(measure, {**settings, **method}, resampling)
    return Result(measure, subject, value, low, high, n, interval.reason, stamp)
