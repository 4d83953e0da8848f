"""A model judge's agreement with people, separability, and people's consistency."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import spearmanr

from benchmarks.calibration.designs import Design, Trial, covers
from manyvoices.results import Resampling
from manyvoices.scoring.preferences import separability_results
from manyvoices.scoring.preferences.separability import SampleAlignment
from manyvoices.stats.arrays import Floats, Ints
from methods.preferences.report.judges import agreement

INPUTS, PAIRS_EACH = 50, 3
# So many simulated cases give a figure's true value.
_POPULATION = 400_000


def _leanings(ease: Floats, care: Floats, random: np.random.Generator) -> NDArray[Any]:
    """Pairs × people. 1 is a vote for the better output, and -1 one for the worse."""
    return np.where(random.random(care.shape) < expit(1 + ease[:, None] + care), 1, -1)


def _model(ease: Floats, random: np.random.Generator) -> tuple[NDArray[Any], NDArray[Any]]:
    """Its verdict on each pair, and whether that was the same in both orders."""
    orders = _leanings(ease, np.zeros((len(ease), 2)), random)
    return np.sign(orders.sum(axis=1)), orders[:, 0] == orders[:, 1]


def _consistency(deltas: Floats, care: Floats, random: np.random.Generator) -> Floats:
    return np.where(random.random(care.shape) < expit(4 * deltas[:, None] - 1 + care), 1.0, 0.0)


@cache
def _truths() -> dict[str, float]:
    random = np.random.default_rng(0)
    ease, deltas = random.normal(size=_POPULATION), random.beta(2, 4, _POPULATION)
    care = Design(3 * _POPULATION, busy=0).leanings(random).reshape(-1, 3)
    people, (verdicts, same) = _leanings(ease, care, random), _model(ease, random)
    steady = _consistency(deltas, care, random).mean(axis=1)
    return {
        "judge_agreement": np.mean(people[:, 0] == verdicts),
        "judge_agreement_ceiling": np.mean(people[:, 0] == people[:, 1]),
        "order_consistency": same.mean(),
        "consistency": steady.mean(),
        "separability_spearman": spearmanr(deltas, steady).statistic,
        "lowest_fifth": steady[deltas < np.quantile(deltas, 0.2)].mean(),
        "separability": 1 / 3,
        "self_alignment": 2 / 3,
        "cross_alignment": 1 / 3,
    }


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    usual, truths, care = Resampling(), _truths(), design.leanings(random)
    ease = np.repeat(random.normal(size=INPUTS), PAIRS_EACH)
    who = design.assign(len(ease), random)
    keys = [(str(n // PAIRS_EACH), str(n)) for n in range(len(ease))]
    verdicts, same = (dict(zip(keys, x.tolist(), strict=True)) for x in _model(ease, random))
    said = _by_annotator(keys, who, _leanings(ease, care[who], random))
    results = agreement("model", verdicts, said, same, usual)

    cases = [(str(n), ("a", "b")) for n in range(INPUTS)]
    drawn, who = random.beta(2, 4, INPUTS), design.assign(INPUTS, random)
    deltas = dict(zip(cases, drawn.tolist(), strict=True))
    rated = _by_annotator(cases, who, _consistency(drawn, care[who], random))
    results += separability_results.consistency_results(deltas, rated, {}, usual)
    aligned = {case: SampleAlignment(((1 + x) / 2,) * 2, (1 - x) / 2) for case, x in deltas.items()}
    found = separability_results.alignment_results(aligned, ["a", "b"], {}, usual)
    for result in [*results, *(x for x in found if x.subject != "b")]:
        yield covers(f"`{result.measure}`", result, truths[result.measure])
    curve = separability_results.consistency_curve(deltas, rated, usual)
    assert curve
    *_, low, high = curve["points"][0]
    yield Trial(
        "Consistency on the least separable fifth",
        "coverage",
        low <= truths["lowest_fifth"] <= high,
    )


def _by_annotator(keys: list[Any], who: Ints, values: NDArray[Any]) -> dict[Any, dict[str, Any]]:
    return {
        key: dict(zip(map(str, names), own, strict=True))
        for key, names, own in zip(keys, who.tolist(), values.tolist(), strict=True)
    }
