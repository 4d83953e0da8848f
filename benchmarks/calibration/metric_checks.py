"""Correlations of metrics with people, and tests between two metrics that are equally good.

Each metric errs by system, by input and by output. People's score is the mean of three judgements.
An option that holds the systems or the inputs fixed is tried on studies that all share them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Literal, get_args

import numpy as np

from benchmarks.calibration.designs import Design, Trial, covers, rejects
from manyvoices.meta_evaluation.checking import Method, comparisons, correlations
from manyvoices.meta_evaluation.influence import CellJudgements
from manyvoices.meta_evaluation.levels import Coefficient, Level, correlate_at_level
from manyvoices.results import Resampling
from manyvoices.stats.arrays import Floats

SYSTEMS, INPUTS = 12, 20
# Fewer than the product's default, to keep the study short.
RESAMPLING = Resampling(200)
# How far each metric errs by system, by input and by output.
ERRORS = (0.25, 0.4, 0.7)
Fixed = Literal["systems", "inputs"] | None


@dataclass(frozen=True)
class Study:
    """Each table is systems × inputs."""

    people: Floats
    first: Floats
    second: Floats
    judgements: CellJudgements


def simulate(
    design: Design,
    random: np.random.Generator,
    inputs: int = INPUTS,
    per_item: int = 3,
    fixed: Fixed = None,
    errors: tuple[float, float, float] = ERRORS,
    taste: float = 0,
) -> Study:
    """`taste` is how far each annotator is swayed by what misleads one metric or the other."""
    same = np.random.default_rng(1)

    def table(by_system: float, by_input: float, by_output: float) -> Floats:
        return (
            (same if fixed == "systems" else random).normal(0, by_system, (SYSTEMS, 1))
            + (same if fixed == "inputs" else random).normal(0, by_input, inputs)
            + random.normal(0, by_output, (SYSTEMS, inputs))
        )

    quality, first, second = table(0.5, 0.5, 0.7), table(*errors), table(*errors)
    who = design.assign(quality.size, random, per_item).reshape(SYSTEMS, inputs, per_item)
    sway = random.normal(0, taste, design.annotators)[who] * (first - second)[..., None]
    said = quality[..., None] + design.leanings(random)[who] + sway
    said += random.normal(0, 0.75**0.5, who.shape)
    people = said.mean(axis=-1)
    change = (said - people[..., None]) / (per_item - 1 or np.nan)
    system, item, _ = np.indices(who.shape, np.int32).reshape(3, -1)
    judgements = CellJudgements(system, item, who.ravel(), change.ravel())
    return Study(people, quality + first, quality + second, judgements)


@cache
def _population(design: Design, per_item: int, fixed: Fixed, taste: float) -> Floats:
    """People's tables and the first metric's, with a last axis for a thousand studies."""
    random = np.random.default_rng(0)
    studies = (simulate(design, random, INPUTS, per_item, fixed, taste=taste) for _ in range(1000))
    return np.stack([(study.people, study.first) for study in studies], axis=-1)


@cache
def _truth(
    design: Design, method: Method, per_item: int = 3, fixed: Fixed = None, taste: float = 0
) -> float:
    level, coefficient = method.level, method.coefficient
    if level == "system" and not fixed:  # With endless inputs, only the systems' parts are left.
        pearson = 0.5 / np.hypot(0.5, ERRORS[0])
        truths: dict[str, float] = {
            "pearson": pearson,
            "kendall": 2 / np.pi * np.arcsin(pearson),
            "spearman": 6 / np.pi * np.arcsin(pearson / 2),
        }
        return truths[coefficient]
    people, metric = _population(design, per_item, fixed, taste)
    if level == "global":  # All the studies' outputs together.
        return float(
            correlate_at_level(people.reshape(-1, 1), metric.reshape(-1, 1), level, coefficient)
        )
    return float(correlate_at_level(people, metric, level, coefficient).mean())


def _intervals(name: str, study: Study, method: Method, truth: float) -> Iterator[Trial]:
    metrics = {"a": study.first}
    found = correlations(study.people, metrics, method, RESAMPLING, None, study.judgements)
    yield covers(f"Metric's correlation: {name}", found[0], truth)
    if method == Method(method.level, resample="auto") and method.level != "global":
        yield covers(f"`misorder_rate`, {method.level} level", found[1], (1 - truth) / 2)


def _tests(name: str, study: Study, method: Method) -> Iterator[Trial]:
    metrics = {"a": study.first, "b": study.second}
    tests = comparisons(study.people, metrics, method, RESAMPLING, None, study.judgements)
    p = {test.measure: test.value for test in tests if test.subject == "a > b"}
    yield rejects(f"Permutation test: {name}", p["permutation_p"])
    if p.get("williams_p") is not None:
        yield rejects(f"Williams's test: {name}", p["williams_p"])


def _name(method: Method) -> str:
    return f"{method.coefficient.title()}, {method.level} level"


def _defaults(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    study = simulate(design, random)
    for coefficient, level in product(get_args(Coefficient), get_args(Level)):
        method = Method(level, coefficient, resample="auto")
        yield from _intervals(_name(method), study, method, _truth(design, method))
        yield from _tests(_name(method), study, method)
    method, study = Method("system", "pearson", resample="auto"), simulate(design, random, inputs=5)
    yield from _intervals(f"{_name(method)}, 5 inputs", study, method, _truth(design, method))
    for about, per_item, taste in (("one judge", 1, 0), ("annotators' tastes differ", 3, 0.2)):
        method = Method("summary", "pearson", resample="auto")
        study = simulate(design, random, per_item=per_item, taste=taste)
        name, truth = f"{_name(method)}, {about}", _truth(design, method, per_item, None, taste)
        yield from _intervals(name, study, method, truth)
        yield from _tests(name, study, method)


def _options(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    cases: list[tuple[Method, Fixed]] = [
        *((Method(level, "pearson", "both"), None) for level in get_args(Level)),
        (Method("system", "kendall", "both"), None),
        (Method("summary", "pearson", "systems"), "inputs"),
        (Method("summary", "pearson", "inputs"), "systems"),
    ]
    for method, fixed in cases:
        name, truth = _name(method), _truth(design, method, 3, fixed)
        study = simulate(design, random, fixed=fixed)
        yield from _intervals(f"{name}, `--resample {method.resample}`", study, method, truth)
    # Each swap asks whether the metrics are equal on what it holds fixed, so there they are.
    for method, errors in (
        (Method("global", "pearson", swap="systems"), (ERRORS[0], 0, ERRORS[2])),
        (Method("global", "pearson", swap="inputs"), (0, ERRORS[1], ERRORS[2])),
        (Method("global", "pearson", swap="cells"), (0, 0, ERRORS[2])),
    ):
        study = simulate(design, random, errors=errors)
        yield from _tests(f"{_name(method)}, `--swap {method.swap}`", study, method)


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    yield from _defaults(design, random)
    yield from _options(design, random)
