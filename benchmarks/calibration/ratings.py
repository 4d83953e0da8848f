"""`score ratings`: its intervals, and its tests between systems.

Two systems are equally good: one rates as much too high as the other too low, so a lenient crowd
favours the first. The truth is the figure on many items, each with annotators of its own.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.standings import BASELINE
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, Variable
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.scoring import score_ratings
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes

ITEMS, MANY_ITEMS, PER_ITEM, SAMPLES = 60, 6000, 3, 10
# The points of a five-point scale meet at these values.
THRESHOLDS = [-1.2, -0.4, 0.4, 1.2]
BIASES = {"high": 0.4, "low": -0.4}
# The subjects that are checked, and what the table adds to the names of their figures.
VARIANTS = {
    None: "",
    "high": "",
    "high − low": "",
    f"high − {BASELINE}": " from the baseline",
    "chooser": " from choices",
}


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    found = _scores(design.assign(ITEMS, random, PER_ITEM), design.leanings(random), random, 200)
    for (measure, subject), result in found.items():
        name = f"Ratings: `{measure}`{VARIANTS.get(subject, '')}"
        truth = _truth().get((measure, subject))
        if subject not in VARIANTS or (subject == "chooser" and "pairwise" not in measure):
            continue
        if measure.endswith("_p"):
            yield from [rejects(name, result.value)] if subject == "high − low" else []
        elif truth and truth.value is not None:
            yield covers(name, result, truth.value)


@cache
def _truth() -> dict[tuple[str, str | None], Result]:
    random = np.random.default_rng(0)
    annotators = np.arange(MANY_ITEMS * PER_ITEM, dtype=np.int32).reshape(-1, PER_ITEM)
    leanings = random.normal(0, ANNOTATOR_VARIANCE**0.5, annotators.size)
    return _scores(annotators, leanings, random, 0)


def _scores(
    annotators: Ints, leanings: Floats, random: np.random.Generator, resamples: int
) -> dict[tuple[str, str | None], Result]:
    count = len(annotators)
    quality, items = random.normal(0, 0.5**0.5, (count, 1)), [str(n) for n in range(count)]
    noise = random.normal(0, (0.5 - ANNOTATOR_VARIANCE) ** 0.5, annotators.shape)
    ratings = np.digitize(quality + leanings[annotators] + noise, THRESHOLDS).astype(np.int32)
    units = np.arange(count, dtype=np.int32)
    names = [str(n) for n in range(len(leanings))]
    columns = units.repeat(PER_ITEM), annotators.ravel(), ratings.ravel()
    codes = Codes("ordinal", *columns, np.arange(1.0, 6), names, items, units, [""] * count)

    systems: dict[str, dict[str, JSON]] = {}
    for name, bias in BIASES.items():
        seen = quality + bias + random.normal(0, 0.4, quality.shape)
        points = 1 + np.digitize(seen + random.normal(0, 0.6, (count, SAMPLES)), THRESHOLDS)
        rows = zip(items, points.tolist(), strict=True)
        systems[name] = {item: {"counts": Counter(map(str, row))} for item, row in rows}
    # A third system chooses between each item and the next ten.
    seen = (quality + random.normal(0, 0.6, quality.shape)).ravel()
    systems["chooser"] = {
        item: {
            "against": {
                items[other]: [int(seen[n] > seen[other]), int(seen[n] < seen[other])]
                for other in (np.arange(n + 1, n + 11) % count).tolist()
            }
        }
        for n, item in enumerate(items)
    }
    coded = CodedVariable("rating", Variable("", "ordinal", {}), codes)
    results = score_ratings(coded, systems, Resampling(resamples), ProgressReporter())
    return {(x.measure, x.subject): x for x in results}
