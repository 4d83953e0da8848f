"""Which of a stage's items people are asked for: a sealed random sample, and those picked.

Every item has a rank that follows from its id alone. The sealed sample is always the first so many
by rank, so it stays a simple random sample of the corpus when either of them grows.
"""

import hashlib
import heapq
from collections.abc import Iterable
from random import Random

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.models import Item, Lease, Pick, Stage, Task
from projects import audit
from projects.errors import InputError
from projects.text import counted
from projects.transactions import CHUNK, writing

Why = Pick.Why
# For the task of an active item.
RESTING = Q(places__lt=-Task.UNASKED // 2)


def sealed_items(stage: Stage) -> QuerySet[Item]:
    return _active(stage).filter(pick__why=Why.SEALED)


def open_items(stage: Stage) -> QuerySet[Item]:
    """Those that a model may learn from."""
    return _active(stage).exclude(pick__why=Why.SEALED)


def resting_items(stage: Stage) -> QuerySet[Item]:
    return _active(stage).filter(pk__in=stage.round.tasks.filter(RESTING).values("item"))


def settle(stage: Stage, more_sealed: int = 0, anew: bool = False) -> None:
    """Brings the picks and the tasks in line with the items and the settings.

    Neither the sample nor people's work shrinks, unless `anew` draws them again.
    """
    if not stage.task_type.takes_suggestions:
        return
    with writing():
        stage.refresh_from_db(from_queryset=Stage.objects.select_for_update(no_key=True))
        sealed, ask = stage.task_type.sampling(stage.item_count)
        if anew:
            stage.picks.all().delete()
        before = set(sealed_items(stage).values_list("pk", flat=True))
        size = max(sealed, len(before)) + more_sealed
        rows = _active(stage).values_list("key", "pk").iterator()
        now = {pk for _, pk in heapq.nsmallest(size, rows, lambda row: _rank(row[0]))}
        for some in _chunks(before ^ now):
            stage.picks.filter(item__in=some).delete()
        _pick(stage, now - before, Why.SEALED)
        if ask is not None:
            met = Lease.objects.filter(task__item=OuterRef("pk"))
            unpicked = _active(stage).filter(pick=None).values_list("pk", flat=True)
            _pick(stage, unpicked.filter(Exists(met)), Why.RANDOM)
            if (lacking := ask - open_items(stage).exclude(pick=None).count()) > 0:
                _pick(stage, drawn(unpicked, lacking), Why.RANDOM)
        release(stage, everything=ask is None)


def seal_more(stage: Stage, number: int) -> None:
    with writing():
        settle(stage, number)
        size = counted(sealed_items(stage).count(), "item")
        audit.record(stage.study_id, f"Grew the sealed sample of {stage.key!r} to {size}.")


def ask_for(stage: Stage, items: Iterable[int], why: Why) -> int:
    """Adds resting items to people's work. Returns how many."""
    with writing():
        stage.refresh_from_db(from_queryset=Stage.objects.select_for_update(no_key=True))
        resting = resting_items(stage).values_list("pk", flat=True)
        if not (new := [pk for some in _chunks(items) for pk in resting.filter(pk__in=some)]):
            raise InputError("people are already asked for every item.")
        _pick(stage, new, why)
        release(stage, everything=False)
        audit.record(stage.study_id, f"Asked for {len(new):,} more {why} items in {stage.key!r}.")
    return len(new)


def drawn(numbers: Iterable[int], size: int) -> list[int]:
    """At random, and alike for the same items in the same order."""
    pool = sorted(numbers)
    return Random(len(pool)).sample(pool, min(size, len(pool)))


def _active(stage: Stage) -> QuerySet[Item]:
    return stage.items.filter(state=Item.State.ACTIVE).order_by("pk")


def _rank(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=8, person=b"sealed").digest()


def _pick(stage: Stage, items: Iterable[int], why: Why) -> None:
    Pick.objects.bulk_create([Pick(stage=stage, item_id=x, why=why) for x in sorted(items)], CHUNK)


def release(stage: Stage, everything: bool) -> None:
    tasks = stage.round.tasks.filter(item__in=_active(stage))
    wanted = Q() if everything else Q(item__in=stage.picks.values("item"))
    tasks.filter(RESTING & wanted).update(places=F("places") + Task.UNASKED)
    if not everything:
        tasks.exclude(RESTING).exclude(wanted).update(places=F("places") - Task.UNASKED)
    count_resting(stage)


def count_resting(stage: Stage) -> None:
    if stage.task_type.takes_suggestions:
        live = Q(places__gt=-Task.HELD_BACK // 2)
        stage.resting = stage.round.tasks.filter(RESTING & live).count()
        stage.save(update_fields=["resting"])


def _chunks(numbers: Iterable[int]) -> list[list[int]]:
    ordered = sorted(numbers)
    return [ordered[at : at + CHUNK] for at in range(0, len(ordered), CHUNK)]
