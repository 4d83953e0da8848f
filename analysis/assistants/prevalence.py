"""A code's share of a corpus, from a model's labels and a random sample of people's.

The estimate is PPI++ (Angelopoulos, Duchi and Zrnic, 2023). Imports no Django.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from analysis.results import Resampling, Result, signature
from analysis.stats.codes import Floats

_Z = float(ndtri(0.975))
# The normal interval needs this many sampled items with the code, and as many without.
LEAST_EACH_WAY = 5
NO_SAMPLE = "No item of the random sample has a person's label."
NO_LABELS = "The model has labelled no item."


class _Found(NamedTuple):
    value: float | None
    n: int
    interval: str = "none"
    bounds: tuple[float, float] | None = None


def prevalence(
    subject: str | None,
    human: Floats,
    model: Floats,
    rest: Floats,
    settings: Mapping[str, object],
    resampling: Resampling,
) -> list[Result]:
    """`prevalence`, `prevalence_people` and `prevalence_uncorrected`, in that order.

    `human` and `model` are for the same random sample, and `rest` is the model's for all other
    items. Each is from 0 to 1.
    """

    def result(measure: str, method: str, found: _Found, lack: str) -> Result:
        low = high = None
        if found.bounds and resampling.resamples and len(human) > 1:
            low, high = map(_share, found.bounds)
        own = {"method": method, "interval": "none" if low is None else found.interval}
        stamp = signature(measure, {**settings, **own}, resampling)
        reason = lack if found.value is None else None
        return Result(measure, subject, found.value, low, high, found.n, reason, stamp)

    labels = np.concatenate([model, rest])
    people = _people(human) if len(human) else _Found(None, 0)
    weight = _weight(human, model, labels)
    corrected = _corrected(human, model, rest, weight) if weight else people
    uncorrected = _Found(float(labels.mean()) if len(labels) else None, len(labels))
    return [
        result("prevalence", "ppi++" if weight else "people", corrected, NO_SAMPLE),
        result("prevalence_people", "people", people, NO_SAMPLE),
        result("prevalence_uncorrected", "model", uncorrected, NO_LABELS),
    ]


def _people(human: Floats) -> _Found:
    n, value, have = len(human), float(human.mean()), float(human.sum())
    if _varies(human):
        reach = _Z * math.sqrt(human.var() / n)
        return _Found(value, n, "normal", (value - reach, value + reach))
    low = betaincinv(have, n - have + 1, 0.025) if have > 0 else 0
    high = betaincinv(have + 1, n - have, 0.975) if have < n else 1
    return _Found(value, n, "clopper-pearson", (low, high))


def _weight(human: Floats, model: Floats, labels: Floats) -> float:
    """λ, how far the model's labels are relied on. At 0 they add nothing to people's."""
    n, others = len(human), len(labels) - len(human)
    if not (n and others and np.ptp(human) and np.ptp(model)):
        return 0
    covariance = np.mean((human - human.mean()) * (model - model.mean()))
    spread = (1 + n / others) * labels.var(ddof=1)
    return _share(covariance / spread) if spread else 0


def _corrected(human: Floats, model: Floats, rest: Floats, weight: float) -> _Found:
    n, gaps = len(human), human - weight * model
    value = _share(weight * rest.mean() + gaps.mean())
    reach = _Z * math.sqrt(np.var(weight * rest) / len(rest) + gaps.var() / n)
    trusted = _varies(human) and np.ptp(human - model) >= 0.5
    if not trusted:
        # To be off by d takes errors on a share d of the items, which the sample has missed. They
        # would add d / n to the variance, so this solves d² = z² (SE² + d / n), as Wilson does.
        unseen = _Z**2 / (2 * n)
        reach = unseen + math.hypot(reach, unseen)
    interval = "normal" if trusted else "widened"
    return _Found(value, n + len(rest), interval, (value - reach, value + reach))


def _varies(human: Floats) -> bool:
    return bool(np.ptp(human) and min(human.sum(), len(human) - human.sum()) >= LEAST_EACH_WAY)


def _share(value: float) -> float:
    return float(min(max(value, 0), 1))
