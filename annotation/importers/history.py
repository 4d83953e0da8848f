"""The judgements that a stage has, together with those that earlier files of an import add."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.importers.plan import JudgementRow
from annotation.models import Item, Judgement, Round, Stage
from manyvoices.records import JSON
from projects.models import Annotator

Status = Judgement.Status
# An item's key and an annotator's pseudonym, which is None if nobody is named.
ItemAndPerson = tuple[str, str | None]


def item_and_person(row: JudgementRow) -> ItemAndPerson:
    return row.item, row.annotator.pseudonym if row.annotator else None


def _answer_reader(stage: Stage) -> Callable[[int, str], JSON]:
    """Reads stored answers in the terms of the current version, in which a file's answers are."""
    now, versions = stage.task_type, {}
    shapes = {key: variable.shape for key, variable in now.variables().items()}
    for protocol in stage.protocols.all():
        then = stage.task_type_under(protocol)
        apart = {key for key, x in then.variables().items() if x.shape != shapes.get(key)}
        versions[protocol.pk] = then, apart

    def read(protocol: int, text: str) -> JSON:
        then, apart = versions[protocol]
        answer = now.migrate_answer(then.as_read(json.loads(text)))
        return {key: value for key, value in answer.items() if key not in apart}

    return read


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
        rows = stored.values_list(
            *("item__key", "protocol", Cast("answer", TextField()), "annotator", "status", "lease"),
            *("repeat", "created", "revision", "source", "source_updated", "pk", "undated"),
        )
        # Equal answers share one object, which saves memory and makes them quick to compare.
        read = lru_cache(maxsize=20_000)(_answer_reader(stage))
        by_id = {annotator.pk: annotator for annotator in annotators.values() if annotator.pk}
        for item, protocol, answer, annotator, status, lease, *rest in rows.iterator():
            row = JudgementRow(item, read(protocol, answer), by_id.get(annotator), *rest)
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
