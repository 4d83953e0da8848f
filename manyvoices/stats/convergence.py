"""Estimates how far a unit's distribution is from the one that unlimited answers would give.

For labels, the error is the distance between two distributions over √2, which for two labels is
the error of either's share. For measurements it is the error of the mean. Its mean square with k
answers is half the mean distance between two answers, over k.
Answers are assumed to be independent.
"""

from dataclasses import dataclass

import numpy as np

from manyvoices.stats.categorical import places_in_runs, ranked, stable_order
from manyvoices.stats.codes import Codes
from manyvoices.stats.distances import Nominal, Squared, disagreement

POINTS = 12


@dataclass(frozen=True)
class Convergence:
    # The root mean square error of a single answer. With k answers it is this over √k.
    of_one: float
    # The median number of answers that a unit has.
    answers: float
    # For some k, the error of the first k answers, with the finite population correction.
    observed: list[tuple[int, float]]


def measure_convergence(codes: Codes, of_mean: bool) -> Convergence | None:
    codes = codes.pairable
    if not len(codes.unit):
        return None
    sizes, distance = codes.sizes, Squared(codes.values) if of_mean else Nominal(len(codes.values))
    arrival = np.argsort(np.random.default_rng(0).random(len(codes.unit)))
    keys = [codes.unit] if codes.time is None else [codes.unit, ranked(codes.time)[1]]
    arrival = arrival[stable_order(*(key[arrival] for key in keys))]
    position = np.empty(len(arrival), dtype=np.int32)
    position[arrival] = places_in_runs(sizes.astype(int))

    answers, observed = float(np.median(sizes[sizes > 0])), []
    for k in np.unique(np.geomspace(1, max(0.8 * answers, 1), POINTS).astype(int)).tolist():
        more = sizes > k
        gaps = codes.counts_of(position < k)[more] / k - codes.counts[more] / sizes[more, None]
        squares = (gaps @ codes.values) ** 2 if of_mean else (gaps * gaps).sum(axis=1) / 2
        observed.append((k, float(np.sqrt(np.mean(squares / (1 - k / sizes[more]))))))
    return Convergence(
        float(np.sqrt(disagreement(codes, distance)[sizes > 0].mean() / 2)), answers, observed
    )
