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
from manyvoices.stats.intervals import Interval
from manyvoices.stats.statistic import SHARE
from methods.preferences.tasks.pairwise import votes_in

Verdicts = dict[str, list[int]]


def preferred_side(judgement: JudgementRecord, criterion: str) -> int:
    """Returns 1 for A, -1 for B, and 0 for a tie or "both bad"."""
    return {"a": 1, "b": -1}.get(judgement.answer["choices"][criterion], 0)


def judge_results(
    record: StageRecord,
    model: str,
    people: Sequence[JudgementRecord],
    criterion: str,
    resampling: Resampling,
) -> list[Result]:
    """A model's verdict on a pair is the side that it favours over both orders, or else a tie."""
    judgements = [x for x in record.judgements if x.kind == "model" and x.annotator == model]
    votes = list(votes_in(record, judgements, criterion))
    first, second = (
        _by_item((x for x, _ in votes if x.answer["left"] == side), criterion) for side in "ab"
    )
    both = {x: (_sign(fmean(first[x])), _sign(fmean(second[x]))) for x in first if x in second}
    verdicts = {x: _sign(fmean(first[x]) + fmean(second[x])) for x in both}
    keys = {x.key: (str(x.private["input_id"]), x.key) for x in record.items if x.key in both}
    people_sides = defaultdict[Key[str], dict[str, int]](dict)
    for number, judgement in enumerate(people):
        if judgement.item in keys and criterion in judgement.answer["choices"]:
            people_sides[keys[judgement.item]][judgement.annotator or f"#{number}"] = (
                preferred_side(judgement, criterion)
            )
    found = agreement(
        model,
        {keys[x]: verdict for x, verdict in verdicts.items()},
        people_sides,
        {keys[x]: float(a == b) for x, (a, b) in both.items()},
        resampling,
    )
    # A pair whose other order failed would tilt the share of the left side.
    balanced = Votes.of([vote for x, vote in votes if x.item in both])
    return [*found, *biases(balanced, model, resampling)]


def agreement(
    model: str,
    verdicts: Mapping[Key[str], int],
    people_sides: Mapping[Key[str], Mapping[str, int]],
    consistent: Mapping[Key[str], float],
    resampling: Resampling,
) -> list[Result]:
    """Averages over pairs. `people_sides` has each person's side on the pairs with a verdict."""

    def share(
        measure: str, parts: Mapping[Key[str], float], without: LeftOutFigures[str], reason: str
    ) -> Result:
        interval = Interval(None, None if parts else reason)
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
        key: {name: float(x == verdicts[key]) for name, x in by_person.items()}
        for key, by_person in people_sides.items()
    }
    tallies = {
        key: Counter(by_person.values())
        for key, by_person in people_sides.items()
        if len(by_person) > 1
    }
    return [
        share(
            "judge_agreement",
            {key: fmean(by_person.values()) for key, by_person in matches.items()},
            means_without(matches),
            "No pair has a person's vote and the model's in both orders.",
        ),
        share(
            "judge_agreement_ceiling",
            {key: _agreeing(tally) for key, tally in tallies.items()},
            {
                (key, name): _agreeing(tally - Counter([x])) if tally.total() > 2 else None
                for key, tally in tallies.items()
                for name, x in people_sides[key].items()
            },
            "None of its pairs has two people's votes.",
        ),
        share("order_consistency", consistent, {}, "It judged no pair in both orders."),
    ]


def _agreeing(tally: Counter[int]) -> float:
    """Returns the share of pairs of votes that are the same."""
    return sum(n * (n - 1) for n in tally.values()) / (tally.total() * (tally.total() - 1))


def _by_item(judgements: Iterable[JudgementRecord], criterion: str) -> Verdicts:
    found = defaultdict(list)
    for judgement in (x for x in judgements if criterion in x.answer["choices"]):
        found[judgement.item].append(preferred_side(judgement, criterion))
    return dict(found)


def _sign(value: float) -> int:
    return (value > 1e-9) - (value < -1e-9)
