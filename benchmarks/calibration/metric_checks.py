"""Correlations of metrics with people, and tests between two metrics that are equally good.

Each metric errs by system, by input and by output. People's score is the mean of three judgements.
"""

from collections.abc import Iterator
from functools import cache
from typing import get_args

import numpy as np

from benchmarks.calibration.designs import Design, Trial, covers, rejects
from manyvoices.meta_evaluation.checking import Method, comparisons, correlations
from manyvoices.meta_evaluation.levels import Coefficient, Level, at_level
from manyvoices.results import Resampling
from manyvoices.stats.arrays import Floats

SYSTEMS, INPUTS = 12, 20
# Fewer than the product's default, to keep the study short.
RESAMPLING = Resampling(200)


def simulate(
    design: Design, random: np.random.Generator, systems: int = SYSTEMS, inputs: int = INPUTS
) -> tuple[Floats, Floats, Floats]:
    """People's scores and two metrics', as systems × inputs."""

    def table(by_system: float, by_input: float, by_output: float) -> Floats:
        shapes = {(systems, 1): by_system, (1, inputs): by_input, (systems, inputs): by_output}
        return np.asarray(sum(random.normal(0, spread, shape) for shape, spread in shapes.items()))

    quality = table(0.5, 0.5, 0.7)
    leanings = design.leanings(random)[design.assign(systems * inputs, random)].mean(axis=1)
    people = quality + leanings.reshape(systems, inputs) + table(0, 0, 0.5)
    return people, quality + table(0.25, 0.4, 0.7), quality + table(0.25, 0.4, 0.7)


@cache
def _truth(design: Design, level: Level, coefficient: Coefficient) -> float:
    if level == "system":  # With endless inputs, only the systems' own parts are left.
        pearson = 0.5 / np.hypot(0.5, 0.25)
        truths: dict[str, float] = {
            "pearson": pearson,
            "kendall": 2 / np.pi * np.arcsin(pearson),
            "spearman": 6 / np.pi * np.arcsin(pearson / 2),
        }
        return truths[coefficient]
    random = np.random.default_rng(0)
    tables = (simulate(design, random)[:2] for _ in range(1000))
    people, metric = np.stack([*tables], axis=-1)
    if level == "global":  # All the studies' outputs together.
        return float(at_level(people.reshape(-1, 1), metric.reshape(-1, 1), level, coefficient))
    return float(at_level(people, metric, level, coefficient).mean())


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    people, first, second = simulate(design, random)
    methods = [Method(level, "pearson") for level in get_args(Level)]
    for method in [*methods, Method("system"), Method("system", "spearman"), Method("summary")]:
        name = f"{method.coefficient.title()}, {method.level} level"
        found = correlations(people, {"a": first}, method, RESAMPLING)[0]
        yield covers(
            f"Metric's correlation: {name}", found, _truth(design, method.level, method.coefficient)
        )
        tests = comparisons(people, {"a": first, "b": second}, method, RESAMPLING)
        p = {x.measure: x.value for x in tests if x.subject == "a > b"}
        yield rejects(f"Permutation test: {name}", p["permutation_p"])
        if p.get("williams_p") is not None:
            yield rejects(f"Williams's test: {name}", p["williams_p"])
    people, first, _ = simulate(design, random, inputs=5)
    found = correlations(people, {"a": first}, methods[0], RESAMPLING)[0]
    yield covers(
        "Metric's correlation: Pearson, system level, 5 inputs",
        found,
        _truth(design, "system", "pearson"),
    )
