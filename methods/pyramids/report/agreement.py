"""Whether two builders found the same units, and two markers the same words for a unit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from manyvoices.inference.judged_values import (
    JudgedValue,
    average,
    average_over_pairs,
    given_by,
    judged_mean,
)
from manyvoices.results import Resampling, Result
from manyvoices.scoring.pyramids.units import MarkedPiece, Pyramid
from manyvoices.text.segmentation import Parts
from methods.pyramids.report.summaries import JudgedSummary
from methods.pyramids.tasks.pyramid import BuiltPyramid, units_by_word


def builder_agreement(
    pyramids: Mapping[str, Sequence[BuiltPyramid]], resampling: Resampling
) -> Result:
    """Matches units one to one by the words that they cover. An unmatched unit scores 0."""
    parts = {}
    for document, own in pyramids.items():
        covers = [(x.author, _words_by_unit(x.pyramid)) for x in own] if len(own) > 1 else []
        if len(covers := [(author, units) for author, units in covers if units]) > 1:
            parts[document] = average_over_pairs(covers, _matched_f1)
    reason = "No document has been built by two people."
    return judged_mean("unit_f1", None, parts, {"match": "one-to-one"}, resampling, reason)


def span_agreement(summaries: Iterable[JudgedSummary], resampling: Resampling) -> Result:
    """Averages the F1 of the characters marked, over the units that two markers both found."""
    overlaps: defaultdict[str, list[JudgedValue]] = defaultdict(list)
    for summary in summaries:
        covers = [(marker, _characters_by_unit(pieces)) for marker, pieces in summary.markings]
        for (one, a), (other, b) in combinations(covers, 2):
            overlaps[summary.candidate.document] += [
                given_by(_f1(a[x], b[x]), one, other) for x in sorted(a.keys() & b)
            ]
    parts = {document: average(own) for document, own in overlaps.items() if own}
    reason = "No two markers have found the same unit in a summary."
    return judged_mean("span_f1", None, parts, {}, resampling, reason)


def characters(parts: Parts) -> set[int]:
    return {n for start, end in parts for n in range(start, end)}


def _words_by_unit(pyramid: Pyramid) -> list[set[str]]:
    covers: defaultdict[str, set[str]] = defaultdict(set)
    for word, units in units_by_word(pyramid).items():
        for unit in units:
            covers[unit.key].add(word)
    return list(covers.values())


def _matched_f1(one: Sequence[set[str]], other: Sequence[set[str]]) -> float:
    from scipy.optimize import linear_sum_assignment

    f1s = np.array([[_f1(a, b) for b in other] for a in one])
    return float(2 * f1s[linear_sum_assignment(f1s, maximize=True)].sum() / sum(f1s.shape))


def _characters_by_unit(pieces: Sequence[MarkedPiece]) -> dict[str, set[int]]:
    covers: defaultdict[str, set[int]] = defaultdict(set)
    for piece in pieces:
        if piece.unit is not None:
            covers[piece.unit] |= characters(piece.parts)
    return covers


def _f1(one: set[str] | set[int], other: set[str] | set[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
