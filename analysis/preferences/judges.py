"""A model's verdicts on the pairs that people compared: agreement, and its biases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean

from analysis.preferences.biases import biases
from analysis.results import Resampling, Result, mean_result
from annotation.preferences.votes import Votes
from annotation.records import JudgementRecord, StageRecord
from annotation.tasktypes.pairwise import votes_in

Verdicts = dict[str, list[int]]


def leaning(judgement: JudgementRecord, criterion: str) -> int:
    """1 for A, -1 for B, and 0 for a tie or both bad."""
    return {"a": 1, "b": -1}.get(judgement.answer["choices"][criterion], 0)


def judge(
    record: StageRecord,
    model: str,
    people: Sequence[JudgementRecord],
    criterion: str,
    resampling: Resampling,
) -> list[Result]:
    """Its verdict on a pair is the side that it favours over both orders, and else a tie."""
    own = [x for x in record.judgements if x.kind == "model" and x.annotator == model]
    cast = list(votes_in(record, own, criterion))
    first, second = (
        _by_item((x for x, _ in cast if x.answer["left"] == y), criterion) for y in "ab"
    )
    both = {x: (_sign(fmean(first[x])), _sign(fmean(second[x]))) for x in first if x in second}
    verdicts = {x: _sign(fmean(first[x]) + fmean(second[x])) for x in both}
    said = _by_item(people, criterion)
    shared = {x: said[x] for x in verdicts if x in said}
    paired = {x: list(combinations(own, 2)) for x, own in shared.items() if len(own) > 1}
    unshared = "No pair has a person's vote and the model's in both orders."
    figures = [
        (
            "judge_agreement",
            {x: fmean(y == verdicts[x] for y in own) for x, own in shared.items()},
            unshared,
        ),
        (
            "judge_agreement_ceiling",
            {x: fmean(a == b for a, b in own) for x, own in paired.items()},
            "None of its pairs has two people's votes.",
        ),
        (
            "order_consistency",
            {x: float(a == b) for x, (a, b) in both.items()},
            "It judged no pair in both orders.",
        ),
    ]
    found = [
        mean_result(name, model, parts, {"over": "pairs"}, resampling, why)
        for name, parts, why in figures
    ]
    # A pair whose other order failed would tilt the share of the left side.
    balanced = Votes.of([vote for x, vote in cast if x.item in both])
    return [*found, *biases(balanced, model, resampling)]


def _by_item(judgements: Iterable[JudgementRecord], criterion: str) -> Verdicts:
    found = defaultdict(list)
    for each in (x for x in judgements if criterion in x.answer["choices"]):
        found[each.item].append(leaning(each, criterion))
    return dict(found)


def _sign(value: float) -> int:
    return (value > 1e-9) - (value < -1e-9)
