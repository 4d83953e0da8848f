"""The judgements that a stage has, together with those that earlier files of an import add."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.importers.plan import JudgementRow
from annotation.models import Item, Judgement, Round, Stage
from projects.models import Annotator

Status = Judgement.Status
# An item's key and an annotator's pseudonym, which is None if nobody is named.
ItemAndPerson = tuple[str, str | None]


def item_and_person(row: JudgementRow) -> ItemAndPerson:
    return row.item, row.annotator.pseudonym if row.annotator else None


class StageHistory:
    def __init__(self, stage: Stage | None, annotators: Mapping[str, Annotator]) -> None:
        # The latest revision of each judgement, with a person's first one before their repeats.
        self.latest: defaultdict[ItemAndPerson, list[JudgementRow]] = defaultdict(list)
        self.superseded: defaultdict[ItemAndPerson, list[JudgementRow]] = defaultdict(list)
        self.left_out: set[JudgementRow] = set()
        # These were given through the stage's link, so no file can change them.
        self.given_here: set[JudgementRow] = set()
        self.people_working_here: set[int] = set()
        # When each piece of work was rejected, by `RetractedWork.work`.
        self.rejected: dict[int, datetime | None] = {}
        if stage:
            self._load(stage, annotators)

    def _load(self, stage: Stage, annotators: Mapping[str, Annotator]) -> None:
        rounds = stage.rounds.filter(run=None).exclude(purpose=Round.Purpose.PILOT)
        stored = Judgement.objects.filter(round__in=rounds, item__state=Item.State.ACTIVE)
        stored = stored.exclude(status__in=(Status.PENDING, Status.CHECK)).order_by("repeat", "pk")
        columns = ("repeat", "created", "revision", "source", "source_updated", "pk")
        rows = stored.values_list(
            "item__key", Cast("answer", TextField()), "annotator", "status", "lease", *columns
        )
        # Equal answers share one object, which saves memory and makes them quick to compare.
        parsed = lru_cache(maxsize=20_000)(json.loads)
        by_id = {annotator.pk: annotator for annotator in annotators.values() if annotator.pk}
        for item, answer, annotator, status, lease, *rest in rows.iterator():
            row = JudgementRow(item, parsed(answer), by_id.get(annotator), *rest)
            kept = self.superseded if status == Status.SUPERSEDED else self.latest
            kept[item_and_person(row)].append(row)
            if status != Status.COUNTED:
                self.left_out.add(row)
            if lease:
                self.given_here.add(row)
        working = stage.enrolments.exclude(leases=None)
        self.people_working_here.update(working.values_list("annotator", flat=True))
        self.rejected.update(stage.retracted_work.values_list("work", "updated"))

    def add(self, row: JudgementRow) -> None:
        """A named person's further judgement of an item becomes a repeat."""
        earlier = self.latest[item_and_person(row)]
        if earlier and row.annotator:
            row.repeat = earlier[-1].repeat + 1
        earlier.append(row)

    def revise(self, old: JudgementRow, new: JudgementRow) -> None:
        latest = self.latest[item_and_person(old)]
        latest[latest.index(old)] = new
        self.superseded[item_and_person(old)].append(old)
        if old in self.left_out:
            self.left_out.add(new)

    def fewest_per_item(self) -> int:
        """The least number of people whose judgements of an item count, among judged items."""
        counts: Counter[str] = Counter()
        for (item, person), rows in self.latest.items():
            counting = [row for row in rows if row not in self.left_out] if self.left_out else rows
            if counting and not counting[0].by_model:
                counts[item] += 1 if person else len(counting)
        return min(counts.values(), default=1)
