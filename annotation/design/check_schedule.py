"""When a check or a repeat is due. Imports no Django.

At a rate of 0.1, each run of ten tasks is followed somewhere by exactly one. Where, only the
person's seed knows, and that never reaches a browser.
"""

import hashlib
from collections.abc import Iterator, Mapping
from typing import TypedDict

from annotation.design.terms import TermsOptions

# In the order in which they come after one task.
KINDS = ("attention", "gold", "repeat")
# Tasks between an answer and its repeat, at the least.
REPEAT_GAP = 3


class CheckMix(TypedDict):
    """What an annotator's request needs to know of the stage's terms."""

    # For each kind of check that is in use, its rate and how many there are to give.
    kinds: dict[str, tuple[float, int]]
    stop_after_failed: int | None
    # Whether keystrokes and pastes are counted.
    typing: bool


def mix_of(terms: TermsOptions, known: Mapping[str, int]) -> CheckMix:
    rates = (terms.attention_rate, terms.gold_rate, terms.repeat_rate)
    supply = {"repeat": 10**9, **known}
    return {
        "kinds": {
            x: (rate, supply[x])
            for x, rate in zip(KINDS, rates, strict=True)
            if rate and x in supply
        },
        "stop_after_failed": terms.stop_after_failed,
        "typing": bool(terms.agreed_to and terms.count_typing),
    }


def due_checks(
    mix: CheckMix, seed: int, answered: int, dealt_with: int
) -> Iterator[tuple[str, int]]:
    """The kinds that follow this many answers, each with the value for `Enrolment.mixed`."""
    for kind in (x for x in KINDS if x in mix["kinds"]):  # PostgreSQL reorders an object's keys.
        rate, place = mix["kinds"][kind][0], answered * len(KINDS) + KINDS.index(kind)
        if place > dealt_with and _count_due(kind, rate, seed, answered) > _count_due(
            kind, rate, seed, answered - 1
        ):
            yield kind, place


def planned_checks(mix: CheckMix, seed: int, answers: int) -> int:
    """How many go with this many answers."""
    return sum(
        min(_count_due(x, rate, seed, answers), most) for x, (rate, most) in mix["kinds"].items()
    )


def _count_due(kind: str, rate: float, seed: int, answered: int) -> int:
    runs, part = divmod(round(max(answered - REPEAT_GAP * (kind == "repeat"), 0) * rate, 9), 1)
    drawn = hashlib.blake2b(f"{seed} {kind} {runs}".encode(), digest_size=4).digest()
    return int(runs) + (part > int.from_bytes(drawn) / 2**32)
