"""Adds items and imported judgements to a stage. The caller holds `studies.changing`.

Rows are written in chunks, so annotators are never kept waiting long, and stay pending until one
last transaction shows them all. What an interrupted write left pending is cleared by the next.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Item, Judgement, Lease, Round, Stage, Task
from annotation.records import JSON, ItemRecord
from projects.errors import listed
from projects.feedback import Feedback
from projects.models import Annotator
from projects.transactions import writing

CHUNK = 500
T = TypeVar("T")


@dataclass(frozen=True)
class Imported:
    item: str
    answer: JSON
    annotator: Annotator | None = None


@dataclass(frozen=True)
class Changes:
    """What turns a stage's items into the wanted ones. An item that somebody has begun stays."""

    add: Sequence[ItemRecord]
    withdraw: Sequence[int] = ()
    # Keys of begun items that are wanted with other content, and that are not wanted at all.
    altered: Sequence[str] = ()
    unwanted: Sequence[str] = ()


def active_items(stage: Stage) -> QuerySet[Item]:
    return stage.items.filter(state=Item.State.ACTIVE).order_by("pk")


def begun_items(stage: Stage) -> QuerySet[Item]:
    judged = Judgement.objects.filter(item=OuterRef("pk")).exclude(status=Judgement.Status.PENDING)
    held = Lease.objects.filter(
        task__item=OuterRef("pk"), state=Lease.State.HELD, expires__gt=timezone.now()
    )
    return active_items(stage).filter(Exists(judged) | Exists(held))


def compare_items(stage: Stage, wanted: Sequence[ItemRecord], keep: Sequence[Item] = ()) -> Changes:
    """Items in `keep` count as begun, even if their holders have since let go."""
    add = {item.key: item for item in wanted}
    begun = {*begun_items(stage).values_list("pk", flat=True), *(item.pk for item in keep)}
    withdraw, altered, unwanted = [], [], []
    for item in active_items(stage).iterator():
        if add.get(item.key) == item.record:
            del add[item.key]
        elif item.pk not in begun:
            withdraw.append(item.pk)
        elif add.pop(item.key, None):
            altered.append(item.key)
        else:
            unwanted.append(item.key)
    return Changes(list(add.values()), withdraw, altered, unwanted)


def change_items(
    stage: Stage, changes: Changes, feedback: Feedback, imported: Sequence[Imported] = ()
) -> None:
    if not (changes.add or changes.withdraw or imported):
        return
    _clear_pending(stage)
    ids = dict(active_items(stage).values_list("key", "pk")) if imported else {}
    for chunk in _chunks(changes.add, "Adding items", feedback):
        ids |= _write_items(stage, chunk)
    for judgements in _chunks(imported, "Adding judgements", feedback):
        _write_judgements(stage, judgements, ids)

    filled = Counter(ids[each.item] for each in imported if not _by_model(each))
    with writing():
        per_item = Round.objects.select_for_update(no_key=True).get(pk=stage.round.pk).per_item
        tasks = Task.objects.filter(round=stage.round)
        for withdrawn in _chunks(changes.withdraw):
            _withdraw(stage, withdrawn, per_item, feedback)
        tasks.filter(item__state=Item.State.PENDING).update(places=per_item)
        for item, places in filled.items():
            tasks.filter(item=item).update(places=F("places") - places)
        stage.items.filter(state=Item.State.PENDING).update(state=Item.State.ACTIVE)
        _pending_judgements(stage).update(status=Judgement.Status.COUNTED)
        stage.item_count = active_items(stage).count()
        stage.save(update_fields=["item_count"])


def _withdraw(stage: Stage, ids: Sequence[int], per_item: int, feedback: Feedback) -> None:
    """An item that somebody began during the write stays, and its replacement goes."""
    tasks = stage.round.tasks.filter(item__in=ids)
    tasks.update(places=F("places") - per_item)  # First, since it locks out new claims.
    if begun := dict(begun_items(stage).filter(pk__in=ids).values_list("pk", "key")):
        tasks.filter(item__in=begun).update(places=F("places") + per_item)
        stage.items.filter(state=Item.State.PENDING, key__in=begun.values()).delete()
        feedback.note(f"Left unchanged, as work on them has just begun: {listed(begun.values())}.")
    stage.items.filter(pk__in=ids).exclude(pk__in=begun).update(state=Item.State.WITHDRAWN)


def _write_items(stage: Stage, records: Sequence[ItemRecord]) -> dict[str, int]:
    with writing():
        items = Item.objects.bulk_create(
            Item(stage=stage, key=x.key, fields=x.fields, private=x.private) for x in records
        )
        Task.objects.bulk_create(
            Task(round=stage.round, item=item, places=0, draw=zlib.crc32(item.key.encode()))
            for item in items
        )
    return {item.key: item.pk for item in items}


def _write_judgements(stage: Stage, imported: Sequence[Imported], ids: dict[str, int]) -> None:
    with writing():
        rounds = {False: stage.round}
        if any(map(_by_model, imported)):
            rounds[True], _ = stage.rounds.get_or_create(purpose=Round.Purpose.MODEL, per_item=0)
        Judgement.objects.bulk_create(
            Judgement(
                item_id=ids[each.item],
                round=rounds[_by_model(each)],
                protocol=stage.protocol,
                annotator=each.annotator,
                repeat=0,
                revision=0,
                answer=each.answer,
                status=Judgement.Status.PENDING,
            )
            for each in imported
        )


def _by_model(imported: Imported) -> bool:
    return imported.annotator is not None and imported.annotator.kind == Annotator.Kind.MODEL


def _pending_judgements(stage: Stage) -> QuerySet[Judgement]:
    return Judgement.objects.filter(round__in=stage.rounds.all(), status=Judgement.Status.PENDING)


def _clear_pending(stage: Stage) -> None:
    for rows in (_pending_judgements(stage), stage.items.filter(state=Item.State.PENDING)):
        for ids in _chunks(list(rows.values_list("pk", flat=True))):
            with writing():
                rows.filter(pk__in=ids).delete()


def _chunks(
    rows: Sequence[T], step: str = "", feedback: Feedback | None = None
) -> Iterator[Sequence[T]]:
    for start in range(0, len(rows), CHUNK):
        if feedback:
            feedback.progress(step, start, len(rows))
        yield rows[start : start + CHUNK]
