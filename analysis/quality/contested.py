"""Measures how far apart the answers to each item are."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from analysis.report.distinct_answers import folded_answers
from analysis.report.variables import coded_variables
from manyvoices.agreement.per_annotator import distances
from manyvoices.judgement_table import JudgementTable
from manyvoices.records import StageRecord
from manyvoices.stats.alpha import why_undefined
from manyvoices.stats.categorical import distinct_rows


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

    table = JudgementTable.of(record.judgements)
    unmeasured = table.take(table.first_answers & ~table.item.where(parts.__contains__))
    items = unmeasured.item.used()
    answer = distinct_rows(items.index, folded_answers(unmeasured).index)[1]
    alike = np.bincount(items.index, np.bincount(answer)[answer] - 1).tolist()
    for key, pairs, n in zip(items.values, alike, np.bincount(items.index).tolist(), strict=True):
        if n > 1:
            parts[key].append(1 - pairs / (n * (n - 1)))
    return {key: fmean(scores) for key, scores in parts.items()}
