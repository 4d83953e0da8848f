"""`score ratings`: its intervals, and its tests between systems.

Two systems are equally good: one rates as much too high as the other too low, so a lenient crowd
favours the first. The truth is the figure on many items, each with annotators of its own.

A second study has up to six ratings of an item, and systems that give different numbers of ratings.
One of them is good on just so many items, and bad on the rest, that it equals the baseline.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.divergence_ranking import BASELINE
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, Variable
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.scoring import score_ratings
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes

ITEMS, MANY_ITEMS, PER_ITEM, SAMPLES = 60, 6000, 3, 10
MOST_PER_ITEM = 6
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
    yield from _check_uneven(design, random)


def _check_uneven(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    per_item = min(design.annotators, MOST_PER_ITEM)
    truth = {key: x.value for key, x in _uneven_truth(per_item).items() if x.value is not None}
    good, bad = (truth["kl_rescaled", name] for name in ("good", "mixed"))
    baseline = truth["kl_baseline", None]
    annotators, share = design.assign(ITEMS, random, per_item), (bad - baseline) / (bad - good)
    assert 0 < share < 1
    found = _uneven_scores(annotators, design.leanings(random), share, random, 200)
    gap = found["kl_rescaled_difference", "good − mixed"]
    yield covers("Ratings: `kl_rescaled_difference`", gap, good - baseline)
    p = found["kl_rescaled_p", f"mixed − {BASELINE}"].value
    yield rejects("Ratings: `kl_rescaled_p` against the baseline", p)
    if (key := ("disagreement_spearman_ceiling", None)) in truth:
        yield covers(f"Ratings: `{key[0]}`", found[key], truth[key])


def _vast_crowd(per_item: int) -> tuple[Ints, Floats, np.random.Generator]:
    random = np.random.default_rng(0)
    annotators = np.arange(MANY_ITEMS * per_item, dtype=np.int32).reshape(-1, per_item)
    return annotators, random.normal(0, ANNOTATOR_VARIANCE**0.5, annotators.size), random


@cache
def _uneven_truth(per_item: int) -> dict[tuple[str, str | None], Result]:
    annotators, leanings, random = _vast_crowd(per_item)
    return _uneven_scores(annotators, leanings, 0, random, 0)


def _uneven_scores(
    annotators: Ints,
    leanings: Floats,
    good_share: float,
    random: np.random.Generator,
    resamples: int,
) -> dict[tuple[str, str | None], Result]:
    """Half of the items divide people, so that there is disagreement to predict."""
    quality = random.normal(0, 1, (len(annotators), 1))
    divided = (random.random(quality.shape) < 0.5) * random.normal(0, 1.2, annotators.shape)
    coded = _rated(annotators, quality + leanings[annotators] + divided, random)
    seen = np.where(random.random(quality.shape) < good_share, quality, -quality)
    systems = {
        "good": _sampled(quality / 2, 1.4, 100, random),
        "mixed": _sampled(seen / 2, 1.4, 100, random),
    }
    # One item with twice the ratings is enough for `kl_rescaled` to rank the systems.
    systems["good"]["0"]["counts"] += systems["good"]["0"]["counts"]
    results = score_ratings(coded, systems, Resampling(resamples), ProgressReporter())
    return {(x.measure, x.subject): x for x in results}


def _rated(annotators: Ints, levels: Floats, random: np.random.Generator) -> CodedVariable:
    count, per_item = annotators.shape
    noise = random.normal(0, (0.5 - ANNOTATOR_VARIANCE) ** 0.5, annotators.shape)
    ratings = np.digitize(levels + noise, THRESHOLDS).astype(np.int32)
    units, items = np.arange(count, dtype=np.int32), [str(n) for n in range(count)]
    names = [str(n) for n in range(annotators.max() + 1)]
    columns = units.repeat(per_item), annotators.ravel(), ratings.ravel()
    codes = Codes("ordinal", *columns, np.arange(1.0, 6), names, items, units, [""] * count)
    return CodedVariable("rating", Variable("", "ordinal", {}), codes)


def _sampled(
    seen: Floats, spread: float, samples: int, random: np.random.Generator
) -> dict[str, JSON]:
    points = 1 + np.digitize(seen + random.normal(0, spread, (len(seen), samples)), THRESHOLDS)
    return {str(n): {"counts": Counter(map(str, row))} for n, row in enumerate(points.tolist())}


@cache
def _truth() -> dict[tuple[str, str | None], Result]:
    return _scores(*_vast_crowd(PER_ITEM), 0)


def _scores(
    annotators: Ints, leanings: Floats, random: np.random.Generator, resamples: int
) -> dict[tuple[str, str | None], Result]:
    count = len(annotators)
    quality, items = random.normal(0, 0.5**0.5, (count, 1)), [str(n) for n in range(count)]
    coded = _rated(annotators, quality + leanings[annotators], random)

    systems: dict[str, dict[str, JSON]] = {}
    for name, bias in BIASES.items():
        seen = quality + bias + random.normal(0, 0.4, quality.shape)
        systems[name] = _sampled(seen, 0.6, SAMPLES, random)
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
    results = score_ratings(coded, systems, Resampling(resamples), ProgressReporter())
    return {(x.measure, x.subject): x for x in results}
