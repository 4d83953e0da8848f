"""F1 against people's codes: a model's under each version, and one coder's against another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.records import JSON
from manyvoices.results import Resampling, Result
from manyvoices.scoring.codebooks.codes import CodeReading
from manyvoices.stats.arrays import Floats
from manyvoices.stats.leave_one_out import RowWithout, with_annotators
from manyvoices.stats.statistic import SHARE, Estimate, Statistic, Undefined
from methods.codebooks.report.readings import CoderReading, Readings

NOTHING = CodeReading(frozenset())
UNCODED = "People have not coded any item of the sealed sample yet."
# Development has levelled off when PATIENCE versions in a row gain less than LEAST_GAIN.
PATIENCE, LEAST_GAIN = 3, 0.01
FEWEST_TO_STOP = 30
CodingPair = tuple[CoderReading, CoderReading]


def overlap(pairs: Iterable[CodingPair], only: Set[str] | None = None) -> list[float]:
    """Returns the mean numbers of shared, given and true codes over an item's pairs.

    A code is ignored if a split leaves it undecided, or the true coding's version lacked it.
    """
    sizes = []
    for (_, given), (_, truth) in pairs:
        unknown = truth.undecided | truth.unoffered | given.undecided
        a, b = (x.present - unknown for x in (given, truth))
        a, b = (a, b) if only is None else (a & only, b & only)
        sizes.append((len(a & b), len(a), len(b)))
    return [sum(column) / len(sizes) for column in zip(*sizes, strict=True)] or [0, 0, 0]


def without(coder: str, pairs: Iterable[CodingPair]) -> list[CodingPair]:
    return [pair for pair in pairs if coder not in (pair[0].coder, pair[1].coder)]


def coders_of(pairs: Iterable[CodingPair]) -> list[str]:
    return sorted({coding.coder for pair in pairs for coding in pair if coding.coder})


def f1_of(sums: Floats) -> Floats:
    value: Floats = 2 * sums[0] / (sums[1] + sums[2])
    return value


def f1(
    items: Sequence[Sequence[CodingPair]], reason: str, only: Set[str] | None = None
) -> Estimate:
    """Returns the F1, micro-averaged over codes, of each item's pairs of given and true codings."""
    parts = np.array([overlap(pairs, only) for pairs in items], float).reshape(-1, 3)
    n = sum(map(bool, items))
    if not parts.any():
        return Undefined("No code was given on either side." if n else reason, n)

    def without_each() -> Iterator[RowWithout]:
        for row, pairs in enumerate(items):
            yield from ((row, x, overlap(without(x, pairs), only)) for x in coders_of(pairs))

    return with_annotators(Statistic(parts, f1_of, n, SHARE), without_each)


def model_f1(readings: Readings, run: str, only: Set[str] | None = None) -> Estimate:
    """Scores a run on the sealed sample. An item that it failed on counts as given no code."""
    labels = readings.models.get(run, {})
    items = [_against_truth(readings, x, labels.get(x, [NOTHING])) for x in readings.held_out]
    return f1(items, UNCODED, only)


def _against_truth(
    readings: Readings, item: str, labels: Iterable[CodeReading]
) -> list[CodingPair]:
    return list(product([CoderReading(None, x) for x in labels], readings.true_codings(item)))


def ceiling_and_baseline(readings: Readings, resampling: Resampling) -> list[Result]:
    """The ceiling is one coder against another. The baseline always gives the commonest code."""
    truths = readings.held_out
    tally = Counter(x for own in truths.values() for each in own for x in sorted(each.present))
    commonest = CodeReading(frozenset(key for key, _ in tally.most_common(1)))
    ceiling = f1(
        [list(permutations(readings.codings(x, assisted=False), 2)) for x in truths],
        "No sealed item has been coded by two people.",
    )
    baseline = f1([_against_truth(readings, x, [commonest]) for x in truths], UNCODED)
    requests = [
        EstimateRequest("f1_ceiling", None, ceiling),
        EstimateRequest("f1_baseline", None, baseline),
    ]
    return estimate(requests, {"on": "sealed", "average": "micro"}, resampling)


@dataclass(frozen=True)
class F1Curve:
    """One model's F1 under each version that it labelled the sealed sample with."""

    model: str
    points: Mapping[int, Result]

    @property
    def defined(self) -> dict[int, Result]:
        return {version: x for version, x in self.points.items() if x.value is not None}


def curves(readings: Readings, resampling: Resampling) -> list[F1Curve]:
    """Returns a curve for each model, the last used first. A version's latest run counts."""
    latest: dict[str, dict[int, str]] = {}
    for run in reversed(readings.record.assistance.runs):
        if run["done"] and run["scope"] in ("sealed", "all"):
            latest.setdefault(run["model"], {}).setdefault(run["protocol"], run["name"])
    found = []
    for model, runs in latest.items():
        requests = [
            EstimateRequest("f1", runs[x], _comparable_f1(readings, runs[x]), {"codebook": x})
            for x in sorted(runs)
        ]
        results = estimate(requests, {"on": "sealed", "average": "micro"}, resampling)
        found.append(F1Curve(model, dict(zip(sorted(runs), results, strict=True))))
    return found


def _comparable_f1(readings: Readings, run: str) -> Estimate:
    """Is undefined if the run lacks sealed items, so that versions are compared on equal terms."""
    if unasked := readings.held_out.keys() & set(readings.unasked(run)):
        return Undefined(f"The sealed sample has since grown by {len(unasked):,} coded items.")
    return model_f1(readings, run)


def advice(curve: F1Curve, target: float, rounds: int, most_rounds: int) -> tuple[bool, str]:
    """Returns whether to stop developing the codebook, and why."""
    points = curve.defined
    values = {version: x.value or 0 for version, x in points.items()}
    if rounds >= most_rounds:
        return True, f"Stop: the budget of {most_rounds} rounds is spent."
    if not points or (last := points[max(points)]).n < FEWEST_TO_STOP:
        return False, f"To tell when to stop, people must code {FEWEST_TO_STOP} sealed items."
    if values[max(values)] >= target:
        sure = last.low is not None and last.low >= target
        doubt = "" if sure else " Its interval still reaches below that."
        return True, f"You can stop: version {max(values)} reaches the target of {target:g}.{doubt}"
    *_, since = [0, *sorted(values)[:-PATIENCE]]
    before = [x for version, x in values.items() if version <= since]
    if before and max(values.values()) < max(before) + LEAST_GAIN:
        return True, (
            f"You can stop: the last {PATIENCE} versions gained nothing, and version "
            f"{max(values, key=values.__getitem__)} scored highest. Another model may do better."
        )
    return False, f"Go on: version {max(values)} is below the target of {target:g}."


def chart(curve: F1Curve, target: float, ceiling: float | None) -> JSON | None:
    points = [(version, x.value, x.low, x.high) for version, x in curve.defined.items()]
    levels = [("Target", target), *([("One coder against another", ceiling)] if ceiling else [])]
    axes = {"x": "Version of the codebook", "y": "F1 on the sealed sample"}
    return {"kind": "line", **axes, "points": points, "levels": levels} if points else None
