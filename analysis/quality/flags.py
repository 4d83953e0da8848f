"""Reasons for a lead to look at somebody's work. Imports no Django.

Agreement with the others is no part of any of them: a sincere minority disagrees too.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import log

from analysis.quality.conduct import Conduct
from manyvoices.text.strings import counted, duration

# How often somebody who guesses passes a check, and the most that is expected of anybody.
GUESSER_PASS_RATE = 0.4
CAREFUL_PASS_RATES = {"attention": 0.95, "gold": 0.85, "repeat": 0.8}
# How many times likelier somebody's checks must be for a guesser than for the usual annotator.
MIN_ODDS = 30
FAST, FEWEST_TIMED = 1 / 3, 5
FEWEST_SAME, UNLIKELY = 8, 0.001
MIN_PASTED = 80
_NOUNS = {"attention": "attention check", "gold": "gold item", "repeat": "repeat"}


@dataclass(frozen=True)
class Flag:
    name: str
    evidence: str


def flags_of(people: Mapping[str, Conduct]) -> dict[str, list[Flag]]:
    usual = {}
    for kind, most in CAREFUL_PASS_RATES.items():
        # Of the better three quarters, so that many careless people do not excuse each other.
        tallies = [x for own in people.values() if (x := getattr(own, kind)).of]
        better = sorted(tallies, key=lambda x: -x.share)[: (len(tallies) * 3 + 3) // 4]
        usual[kind] = min(
            most, (sum(x.right for x in better) + most) / (sum(x.of for x in better) + 1)
        )
    return {
        name: [*_failed_checks(own, usual), *_speed(own), *_straight_lining(own), *_pasting(own)]
        for name, own in people.items()
    }


def _failed_checks(own: Conduct, usual: Mapping[str, float]) -> Iterator[Flag]:
    # A kind that most people fail says more about its items than about anybody.
    tallies = {
        x: getattr(own, x)
        for x in usual
        if usual[x] > GUESSER_PASS_RATE + 0.1 and getattr(own, x).of
    }
    odds = sum(
        x.right * log(GUESSER_PASS_RATE / usual[kind])
        + x.missed * log((1 - GUESSER_PASS_RATE) / (1 - usual[kind]))
        for kind, x in tallies.items()
    )
    if own.attention.missed >= max(2, own.attention.of / 4):
        yield Flag(
            "Attention", f"Failed {own.attention.missed} of {own.attention.of} attention checks."
        )
    elif odds >= log(MIN_ODDS):
        missed = ", ".join(
            f"{x.missed} of {counted(x.of, _NOUNS[kind])}" for kind, x in tallies.items()
        )
        likelier = (
            f"over {MIN_ODDS} times as likely for somebody who guesses as for the usual annotator"
        )
        yield Flag("Guessing", f"Missed {missed}. That is {likelier}.")


def _speed(own: Conduct) -> Iterator[Flag]:
    if own.pace is not None and own.pace < FAST and own.timed >= FEWEST_TIMED:
        took = f"Took {duration(own.median_seconds or 0)} a task, as the median of {own.timed:,}"
        yield Flag("Speed", f"{took}: {own.pace:.0%} of the usual time for those items.")


def _straight_lining(own: Conduct) -> Iterator[Flag]:
    same, run = own.commonest, own.longest_run
    # A person who leans to one answer has runs of it, so a run is held against their own habit too.
    habit = max(run.others, (own.outside_run + 1) / (own.answers - run.times + 2))
    if (
        same.times >= max(FEWEST_SAME, 0.95 * own.answers)
        and same.others < 0.75
        and same.others**same.times < UNLIKELY
    ):
        gave, others = f"for {same.times:,} of {own.answers:,} items", same.others
    elif run.times >= FEWEST_SAME and own.answers * habit**run.times < UNLIKELY:
        gave, others = f"{run.times:,} times in a row", run.others
    else:
        return
    rest = f"The others gave it about {others:.0%} of the time for those items."
    yield Flag("Straight-lining", f"Gave the very same answer {gave}. {rest}")


def _pasting(own: Conduct) -> Iterator[Flag]:
    typed, pasted = own.typing["typed"], own.typing["pasted"]
    if pasted > max(typed, MIN_PASTED):
        counts = f"Pasted {pasted:,} characters and typed {typed:,}"
        innocent = "Quoting the item or drafting elsewhere looks the same."
        yield Flag(
            "Pasting", f"{counts}; {counted(own.pasted_tasks, 'answer')} mostly pasted. {innocent}"
        )
