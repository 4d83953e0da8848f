"""Each code's share of the corpus, from the sealed sample and a model's labels."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np

from analysis.assistants.prevalence import prevalence
from analysis.codebooks.readings import Readings
from analysis.results import Resampling, Result
from annotation.codebooks.codes import Reading
from projects.feedback import Feedback
from projects.text import counted


def prevalences(
    readings: Readings, resampling: Resampling, feedback: Feedback
) -> dict[str, list[Result]]:
    """By code, with all that is below it.

    An item that the model gave no label counts as having no code. That keeps the corrected figure
    unbiased, as it is done alike within the sample and outside it.
    """
    run, items = readings.corpus_run, readings.record.items
    said = readings.models.get(run["name"], {}) if run else {}
    sample = {
        item: truth
        for item in sorted(readings.sealed)
        if (truth := readings.truth(item) or [x.reading for x in readings.people.get(item, [])])
    }
    _caveats(readings, sample, len(items) - len(said) if run else 0, feedback)
    labels = Counter(tuple(said.get(item.key, ())) for item in items) if run else Counter()
    stamp = {"model": run["name"], "model_codebook": run["protocol"]} if run else {}
    recoded, found = any(x.item in sample for x in readings.record.recoded), {}
    for key, family in readings.book.families.items():
        human = {item: x for item, own in sample.items() if (x := _share(own, family)) is not None}
        own = [tuple(said.get(item, ())) for item in human]
        rest = labels - Counter(own)
        model = np.array([_share(x, family) or 0.0 for x in own])
        others = np.repeat([_share(x, family) or 0.0 for x in rest], list(rest.values()))
        results = prevalence(key, np.array([*human.values()]), model, others, stamp, resampling)

        if waiting := sum(any(_undecided(x, family) for x in own) for own in sample.values()):
            reason = f"{counted(waiting, 'sealed item')} must first be recoded after a split."
            results[:2] = [_undefined(x, reason) for x in results[:2]]
        elif recoded and (lacking := len(sample) - len(human)):
            # Recoding goes by an item's codes, so those that say something are no random sample.
            reason = f"{counted(lacking, 'sealed item')} must first be recoded with this on offer."
            results[:2] = [_undefined(x, reason) for x in results[:2]]
        if not run:
            results[2] = _undefined(results[2], "No model has labelled every item.")
        elif any(x.value(family) is None for each in labels for x in each):
            results[2] = _undefined(results[2], "The model labelled the corpus without this code.")
        found[key] = results
    return found


def _share(given: tuple[Reading, ...] | list[Reading], family: frozenset[str]) -> float | None:
    known = [value for x in given if (value := x.value(family)) is not None]
    return fmean(known) if known else None


def _undecided(reading: Reading, family: frozenset[str]) -> bool:
    return bool(family & reading.undecided) and not family & reading.present


def _undefined(result: Result, reason: str) -> Result:
    return replace(result, value=None, low=None, high=None, reason=reason)


def _caveats(
    readings: Readings, sample: dict[str, list[Reading]], unlabelled: int, feedback: Feedback
) -> None:
    if sample and len(sample) < len(readings.sealed):
        feedback.note(
            f"People have coded {len(sample):,} of {len(readings.sealed):,} sealed items. Until "
            "they have done all, items that were added late weigh too little."
        )
    if not readings.corpus_run and any(
        x["done"] and x["scope"] == "all" for x in readings.record.assistance.runs
    ):
        feedback.note("Items were added after a model labelled the corpus. Run it again.")
    if helped := sum(not readings.truth(item) for item in sample):
        feedback.note(
            f"{counted(helped, 'item')} joined the sealed sample after being coded with "
            "suggestions only, which may pull the figures towards the model."
        )
    if unlabelled:
        feedback.note(
            f"The model's run has no label for {counted(unlabelled, 'item')}. They count as having "
            "no code, which lowers the model's own figures and does not bias the corrected ones."
        )
