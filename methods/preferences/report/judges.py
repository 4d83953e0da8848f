"""A model's verdicts on the pairs that people compared: agreement, and its biases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from manyvoices.records import JudgementRecord, StageRecord
from manyvoices.results import Resampling, Result, signature
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.input_means import (
    Key,
    LeftOutFigures,
    interval_over_inputs,
    means_without,
)
from manyvoices.scoring.preferences.votes import Votes
from manyvoices.stats.statistic import SHARE, Interval
from methods.preferences.tasks.pairwise import votes_in

Verdicts = dict[str, list[int]]


def preferred_side(judgement: JudgementRecord, criterion: str) -> int:
    """1 for A, -1 for B, and 0 for a tie or both bad."""
    return {"a": 1, "b": -1}.get(judgement.answer["choices"][criterion], 0)


def judge_results(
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
    keys = {x.key: (str(x.private["input_id"]), x.key) for x in record.items if x.key in both}
    said = defaultdict[Key[str], dict[str, int]](dict)
    for number, each in enumerate(people):
        if each.item in keys and criterion in each.answer["choices"]:
            said[keys[each.item]][each.annotator or f"#{number}"] = preferred_side(each, criterion)
    found = agreement(
        model,
        {keys[x]: verdict for x, verdict in verdicts.items()},
        said,
        {keys[x]: float(a == b) for x, (a, b) in both.items()},
        resampling,
    )
    # A pair whose other order failed would tilt the share of the left side.
    balanced = Votes.of([vote for x, vote in cast if x.item in both])
    return [*found, *biases(balanced, model, resampling)]


def agreement(
    model: str,
    verdicts: Mapping[Key[str], int],
    said: Mapping[Key[str], Mapping[str, int]],
    consistent: Mapping[Key[str], float],
    resampling: Resampling,
) -> list[Result]:
    """Means over pairs. `said` has each person's leaning on the pairs that have a verdict."""

    def share(
        measure: str, parts: Mapping[Key[str], float], without: LeftOutFigures[str], lack: str
    ) -> Result:
        interval = Interval(None, None if parts else lack)
        if parts and resampling.resamples:
            interval = interval_over_inputs(parts, without, SHARE)
        stamp = signature(
            measure, {"over": "pairs", "unit": "inputs", **interval.settings}, resampling
        )
        value, (low, high) = (
            fmean(parts.values()) if parts else None,
            interval.bounds or (None, None),
        )
        return Result(measure, model, value, low, high, len(parts), interval.reason, stamp)

    matches = {
        key: {name: float(x == verdicts[key]) for name, x in own.items()}
        for key, own in said.items()
    }
    tallies = {key: Counter(own.values()) for key, own in said.items() if len(own) > 1}
    return [
        share(
            "judge_agreement",
            {key: fmean(own.values()) for key, own in matches.items()},
            means_without(matches),
            "No pair has a person's vote and the model's in both orders.",
        ),
        share(
            "judge_agreement_ceiling",
            {key: _agreeing(tally) for key, tally in tallies.items()},
            {
                (key, name): _agreeing(tally - Counter([x])) if tally.total() > 2 else None
                for key, tally in tallies.items()
                for name, x in said[key].items()
            },
            "None of its pairs has two people's votes.",
        ),
        share("order_consistency", consistent, {}, "It judged no pair in both orders."),
    ]


def _agreeing(tally: Counter[int]) -> float:
    """The share of pairs of votes that are the same."""
    return sum(n * (n - 1) for n in tally.values()) / (tally.total() * (tally.total() - 1))


def _by_item(judgements: Iterable[JudgementRecord], criterion: str) -> Verdicts:
    found = defaultdict(list)
    for each in (x for x in judgements if criterion in x.answer["choices"]):
        found[each.item].append(preferred_side(each, criterion))
    return dict(found)


def _sign(value: float) -> int:
    return (value > 1e-9) - (value < -1e-9)
