"""Recognises the votes of a file that a stage already has, whichever pair holds them."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import NamedTuple

from manyvoices.records import ItemRecord
from manyvoices.scoring.preferences.samples import NO_INPUT
from methods.preferences.importers.outputs import UNKNOWN, Match
from methods.preferences.tasks.pair_items import (
    IMPORTED,
    outputs_in,
    pair_item,
)
from methods.preferences.tasks.pairwise import OTHER, StoredChoices


class _Signs(NamedTuple):
    """What two votes must share, beside their input, systems, voter and criteria."""

    answer: bool
    time: bool


_SIGNS = (_Signs(True, True), _Signs(False, True), _Signs(True, False), _Signs(False, False))


@dataclass(slots=True)
class MatchedVote:
    match: Match
    # The voter's pseudonym, if the file names them.
    voter: str | None
    by_model: bool
    # "left", "right", "tie" or "both_bad", by the criterion's key.
    choices: Mapping[str, str]
    time: datetime | None
    pair: ItemRecord | None = field(default=None, init=False)

    def answer_on(self, pair: ItemRecord) -> StoredChoices:
        left = "a" if pair.private["systems"][0] == self.match.sides[0].system else "b"
        sides = {"left": left, "right": OTHER[left]}
        return {"choices": {key: sides.get(x, x) for key, x in self.choices.items()}, "left": left}

    def new_pair(self) -> ItemRecord:
        return pair_item(self.match.input_id, self.match.input, sorted(self.match.sides), IMPORTED)

    def held_by(self, pair: ItemRecord) -> "HeldVote":
        return HeldVote(pair, self.voter, self.answer_on(pair), self.time)

    def may_be_found_by(self, signs: _Signs) -> bool:
        """Only a named person's vote on a known input is the same with another answer or time."""
        if self.voter and self.match.input_id != NO_INPUT and not self.by_model:
            return bool(self.time) or not signs.time
        return signs == (True, bool(self.time))


@dataclass(eq=False, slots=True)
class HeldVote:
    """An imported vote that the stage has, or will have from an earlier file of this import."""

    pair: ItemRecord
    voter: str | None
    answer: StoredChoices
    time: datetime | None


class HeldVotes:
    """Finds the held vote that a file's vote repeats or corrects. Each is found once at most."""

    def __init__(self, held: Iterable[HeldVote]) -> None:
        self._waiting = defaultdict[Hashable, OrderedDict[HeldVote, None]](OrderedDict)
        for vote in held:
            for key in _search_keys(vote).values():
                self._waiting[key][vote] = None

    def give_pairs(self, votes: Sequence[MatchedVote]) -> None:
        """Sets the pair of each vote that is found, by the surest signs first."""
        keys = [_search_keys(x.held_by(x.new_pair())) for x in votes] if self._waiting else []
        for signs in _SIGNS:
            for vote, own in zip(votes, keys, strict=False):
                if vote.pair is None and vote.may_be_found_by(signs):
                    vote.pair = self._claim(vote, own[signs])

    def _claim(self, vote: MatchedVote, key: Hashable) -> ItemRecord | None:
        for held in self._waiting.get(key, ()):
            shown = outputs_in(held.pair)
            # An output whose text is unknown, on either side, could be any.
            if all(len({x.output, shown[x.system]} - {UNKNOWN}) < 2 for x in vote.match.sides):
                for each in _search_keys(held).values():
                    del self._waiting[each][held]
                return held.pair
        return None


def alike_by_chance(votes: Sequence[MatchedVote], held: Sequence[HeldVote]) -> list[MatchedVote]:
    """The votes that were found with nothing to go by but their systems, voter and winner.

    Any two batches share many of those. So there is doubt, unless the file has just the earlier
    votes, or one of the two has all of the other's in a row.
    """
    bare = [x for x in votes if x.match.input_id == NO_INPUT and not (x.time or x.by_model)]
    if not (found := [vote for vote in bare if vote.pair]):
        return []
    numbers = defaultdict[Hashable, int](count().__next__)

    def in_a_row(own: Iterable[HeldVote]) -> list[str]:
        return [f"<{numbers[_search_keys(x)[_Signs(answer=True, time=False)]]}>" for x in own]

    ours = in_a_row(vote.held_by(vote.new_pair()) for vote in bare)
    theirs = in_a_row(x for x in held if x.pair.private["input_id"] == NO_INPUT)
    shorter, longer = map("".join, sorted([ours, theirs], key=len))
    return [] if shorter in longer or sorted(ours) == sorted(theirs) else found


def _search_keys(vote: HeldVote) -> dict[_Signs, Hashable]:
    systems = dict(zip("ab", vote.pair.private["systems"], strict=True))
    input_id, choices = vote.pair.private["input_id"], vote.answer["choices"]
    texts = frozenset(outputs_in(vote.pair).items()) if input_id == NO_INPUT else None
    topic = input_id, frozenset(systems.values()), texts, vote.voter, frozenset(choices)
    winners = frozenset((key, x in systems, systems.get(x, x)) for key, x in choices.items())
    answer = systems[vote.answer["left"]], winners
    return {x: (x, topic, x.answer and answer, x.time and vote.time) for x in _SIGNS}
