"""Measures how far apart the answers to each item are."""

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from analysis.report.variables import coded_variables
from manyvoices.agreement.per_annotator import distances
from manyvoices.records import StageRecord
from manyvoices.stats.alpha import why_undefined
from manyvoices.text.strings import canonical, fold


def contested(record: StageRecord) -> dict[str, float]:
    """Scores each item with several answers: 0 if they agree, 1 if they differ as by chance.

    Where no question has a distance, as with free text, the score is the share of pairs that
    differ.
    """
    parts: defaultdict[str, list[float]] = defaultdict(list)
    for codes in (x.codes for x in coded_variables(record, False) if not why_undefined(x.codes)):
        to_others, to_all = distances(codes)
        item = codes.item_of[codes.pairable.unit]
        sums, sizes = np.bincount(item, to_others / to_all.mean()), np.bincount(item)
        for number in np.flatnonzero(sizes).tolist():
            parts[codes.items[number]].append(float(sums[number] / sizes[number]))

    unmeasured: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for judgement in record.judgements:
        if judgement.item not in parts and judgement.kind != "model" and not judgement.repeat:
            unmeasured[judgement.item][fold(canonical(judgement.answer))] += 1
    for key, tally in unmeasured.items():
        if (n := tally.total()) > 1:
            parts[key].append(1 - sum(x * (x - 1) for x in tally.values()) / (n * (n - 1)))
    return {key: fmean(scores) for key, scores in parts.items()}
