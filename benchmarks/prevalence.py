"""How often the 95% interval of `prevalence` holds the truth, with simulated labels."""

from typing import NamedTuple

import numpy as np

from manyvoices.model_labels.prevalence import prevalence
from manyvoices.results import Resampling

# Each model's recall and precision.
MODELS = ((0.7, 0.6), (0.9, 0.9), (0.85, 1.0), (0.97, 1.0))
TRUTH = 0.37
# The chance of a failure on an item with the code and on one without: in the sample, then outside.
FAILURES = {
    "none": ((0, 0), (0, 0)),
    "2% everywhere": ((0.02, 0.02), (0.02, 0.02)),
    "40% everywhere": ((0.4, 0.4), (0.4, 0.4)),
    "40% outside the sample": ((0, 0), (0.4, 0.4)),
    "40% in the sample": ((0.4, 0.4), (0, 0)),
    "10% with the code, outside the sample": ((0, 0), (0.1, 0)),
    "60% with the code, outside the sample": ((0, 0), (0.6, 0)),
    "10% without the code, outside the sample": ((0, 0), (0, 0.1)),
    "30% with the code, everywhere": ((0.3, 0), (0.3, 0)),
}


class Outcome(NamedTuple):
    """Means over the simulated studies."""

    coverage: float
    estimate: float
    width: float
    people_width: float


def with_failures(
    inside: tuple[float, float], outside: tuple[float, float], trials: int = 2000
) -> Outcome:
    """A sample of 100 and 2,000 other items, and a model that is right on 92% of them."""
    random, rows, sampled = np.random.default_rng(0), [], np.arange(2100) < 100
    for _ in range(trials):
        has = random.random(len(sampled)) < TRUTH
        model = (has ^ (random.random(len(has)) < 0.08)).astype(float)
        chances = np.where(sampled, np.where(has, *inside), np.where(has, *outside))
        model[random.random(len(has)) < chances] = np.nan
        human = has[sampled].astype(float)
        found = prevalence(None, human, model[sampled], model[~sampled], {}, Resampling())
        (low, high), (least, most) = ((x.low or 0, x.high or 0) for x in found[:2])
        rows.append((low <= TRUTH <= high, found[0].value, high - low, most - least))
    return Outcome(*np.array(rows, dtype=float).mean(axis=0))


def coverage(
    truth: float, sample: int, recall: float, precision: float, trials: int = 2000
) -> float:
    random, covered = np.random.default_rng(0), 0
    false_alarms = truth * recall * (1 / precision - 1) / (1 - truth)
    for _ in range(trials):
        has = random.random(sample + 2000) < truth
        model = (random.random(len(has)) < np.where(has, recall, false_alarms)).astype(float)
        human = has[:sample].astype(float)
        found = prevalence(None, human, model[:sample], model[sample:], {}, Resampling())[0]
        covered += (found.low or 0) <= truth <= (found.high or 0)
    return covered / trials


if __name__ == "__main__":
    for truth in (0.005, 0.02, 0.05, 0.1, 0.3):
        for sample in (100, 400):
            shares = [coverage(truth, sample, *model) for model in MODELS]
            print(f"prevalence {truth}, sample {sample}: {min(shares):.1%} to {max(shares):.1%}")
    for name, chances in FAILURES.items():
        own = with_failures(*chances)
        print(
            f"failures {name}: holds {own.coverage:.1%}, estimate {own.estimate:.1%}, "
            f"width {own.width:.1%} against people's {own.people_width:.1%}"
        )
