"""How often the 95% interval of `prevalence` holds the truth, with simulated labels."""

import numpy as np

from analysis.assistants.prevalence import prevalence
from analysis.results import Resampling

# Each model's recall and precision.
MODELS = ((0.7, 0.6), (0.9, 0.9), (0.85, 1.0), (0.97, 1.0))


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
