"""How often `aggregate` takes equally good annotators to differ, and so leaves the vote."""

from collections.abc import Iterator

import numpy as np

from benchmarks.calibration.designs import Design, Trial
from benchmarks.calibration.diagnoses import SHARES, labels
from manyvoices.stats.aggregation import aggregate


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    annotators = design.assign(200, random)
    item = np.repeat(np.arange(200), design.per_item)
    annotator = np.unique(annotators.ravel(), return_inverse=True)[1]
    for kind, shares in (("four labels", SHARES), ("one rare label of two", [0.9, 0.1])):
        label = labels(annotators.shape, random, shares).ravel()
        left = aggregate(item, annotator, label, len(shares)).settings["chosen"] != "vote"
        yield Trial(f"`auto` leaves the vote, {kind}", "false positives", left)
