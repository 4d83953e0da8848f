"""Chooses the pair that holds each imported vote, and makes the pairs that a stage lacks.

Every vote counts, as it does in `score preferences`. Since a person judges an item once, their
second vote on the same two outputs goes on a further pair.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from annotation.models import Item, Judgement, Stage
from manyvoices.records import ItemRecord
from manyvoices.scoring.preferences.samples import NO_INPUT
from manyvoices.text.strings import digest
from methods.preferences.importers.held_votes import (
    HeldVote,
    HeldVotes,
    MatchedVote,
    alike_by_chance,
)
from methods.preferences.tasks.pair_items import (
    only_holds_votes,
    pair_identity,
)
from methods.preferences.tasks.pairs import SystemPool


class PairChooser:
    def __init__(self, stage: Stage | None, pool: SystemPool, criteria: Sequence[str]) -> None:
        self.pool, self.criteria, self.new_items = pool, set(criteria), list[ItemRecord]()
        self._pairs: dict[str, ItemRecord] = {}
        # The keys of the pairs that the lead has withdrawn, or whose outputs are gone.
        self.set_aside: set[str] = set()
        # The pairs that people can be asked, by their identity.
        self._askable: dict[str, ItemRecord] = {}
        self._held: list[HeldVote] = []
        # A pair's key and a voter, for each vote that is held.
        self._judged = set[tuple[str, str | None]]()
        # For each series of further pairs and each voter, the numbers that are yet to be tried.
        self._numbers = defaultdict[tuple[str, str | None], Iterator[int]](count)
        if stage:
            self._load(stage)

    def _load(self, stage: Stage) -> None:
        states = [Item.State.ACTIVE, Item.State.ORPHANED, Item.State.WITHDRAWN]
        by_id: dict[int, ItemRecord] = {}
        # Active pairs come first, so that one of them is found before an older one of its key.
        for item in stage.items.filter(state__in=states).order_by("state", "pk").iterator():
            if item.key not in self._pairs:
                by_id[item.pk] = self._pairs[item.key] = item.record
                if item.state != Item.State.ACTIVE:
                    self.set_aside.add(item.key)
                if not only_holds_votes(item.record):
                    self._askable.setdefault(pair_identity(item.record), item.record)
        imported = Judgement.objects.filter(item__stage=stage, lease=None).order_by("pk")
        rows = imported.exclude(status__in=[Judgement.Status.PENDING, Judgement.Status.SUPERSEDED])
        for pk, voter, answer, time in rows.values_list(
            "item", "annotator__pseudonym", "answer", "created"
        ).iterator():
            if pk in by_id:
                self._hold(HeldVote(by_id[pk], voter, answer, time))

    def _hold(self, vote: HeldVote) -> None:
        self._held.append(vote)
        self._judged.add((vote.pair.key, vote.voter))

    def place(self, votes: Sequence[MatchedVote], are_further: bool) -> int:
        """Sets the pair of each vote of one file. A model's stays None if no person voted on it.

        Returns how many may equal earlier votes by chance. `are_further` says that they do.
        """
        # A vote that the stage has keeps its pair, even if the outputs or criteria have changed.
        HeldVotes(self._held).give_pairs(votes)
        doubtful = alike_by_chance(
            votes, [x for x in self._held if x.pair.key not in self.set_aside]
        )
        for vote in doubtful if are_further else ():
            vote.pair = None
        for vote in sorted((x for x in votes if x.pair is None), key=lambda x: x.by_model):
            if pair := self._free_pair(vote):
                vote.pair = pair
                self._hold(vote.held_by(pair))
        return len(doubtful)

    def _free_pair(self, vote: MatchedVote) -> ItemRecord | None:
        match, made = vote.match, vote.new_pair()
        identity = pair_identity(made)
        if match.is_exact and vote.choices.keys() == self.criteria:
            is_new = identity not in self._askable and made.key not in self._pairs
            if is_new and not vote.by_model and self.pool.would_ask(match.input_id, match.sides):
                self._askable[identity] = self._add(made)
            if (pair := self._askable.get(identity)) and self._has_room(pair, vote):
                return pair
        series = digest([identity, sorted(vote.choices)])
        # With no input, nothing says that two people saw the same outputs.
        shares = match.input_id != NO_INPUT
        numbers = self._numbers[series, vote.voter if shares else None]
        for number in [0] if shares and (vote.by_model or not vote.voter) else numbers:
            key = f"{match.input_id}/{digest([series, number])[:16]}"
            if key not in self._pairs:
                private = made.private | {"only_imported": True}
                return None if vote.by_model else self._add(replace(made, key=key, private=private))
            if shares and self._has_room(self._pairs[key], vote):
                return self._pairs[key]
        return None

    def _has_room(self, pair: ItemRecord, vote: MatchedVote) -> bool:
        return vote.by_model or not vote.voter or (pair.key, vote.voter) not in self._judged

    def _add(self, pair: ItemRecord) -> ItemRecord:
        self._pairs[pair.key] = pair
        self.new_items.append(pair)
        return pair
