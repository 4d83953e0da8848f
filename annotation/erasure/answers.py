"""Erases a person's answers, and their words from whatever was derived from those."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.db.models import F, QuerySet

from annotation.crowd import exclusions, pool
from annotation.lineage.snapshots import protocol_settings
from annotation.lineage.stage_rows import read_items, read_judgements
from annotation.models import Item, Judgement, Lease, Ruling, Stage, Task, Vector
from annotation.stages.items import recount_items
from annotation.stages.known_item_changes import retire_known_item
from annotation.tasktypes.capabilities import DerivesItems, Pruner
from manyvoices.records import JSON, JudgementRecord, StageRecord
from manyvoices.text.strings import fold
from projects.models import Annotator


def shared_texts(annotator: Annotator) -> dict[int, set[str]]:
    """Returns, by stage, their free texts that somebody else wrote too. It reads every answer."""
    shared: dict[int, set[str]] = {}
    for stage in annotator.study.stages.all():
        if texts := {
            text for row in _own_judgements(stage, annotator) for text in _free_texts(stage, row)
        }:
            others = _judgements(stage).exclude(annotator=annotator).iterator()
            shared[stage.pk] = texts.intersection(
                x for row in others for x in _free_texts(stage, row)
            )
    return shared


def unique_texts(annotator: Annotator, shared: Mapping[int, set[str]]) -> set[str]:
    """The free texts that only they wrote."""
    return {
        text
        for stage in annotator.study.stages.all()
        for judgement in _own_judgements(stage, annotator)
        for text in _free_texts(stage, judgement)
        if text not in shared.get(stage.pk, ())
    }


def _judgements(stage: Stage) -> QuerySet[Judgement]:
    return Judgement.objects.filter(item__stage=stage).select_related("item", "protocol")


def _own_judgements(stage: Stage, annotator: Annotator) -> QuerySet[Judgement]:
    return _judgements(stage).filter(annotator=annotator, item__use="")


def erase_copies(annotator: Annotator, shared: Mapping[int, set[str]]) -> None:
    """Removes free text that only they wrote from final answers and known items."""
    for stage in annotator.study.stages.all():
        judgements = _own_judgements(stage, annotator)
        if stage.task_type.passes_on_final_answers:  # Such an answer is all its author's words.
            for row in judgements:
                row.item.rulings.filter(pk__in=_rulings_copied_from(row)).update(answer=None)
        if not (texts := {text for row in judgements for text in _free_texts(stage, row)}):
            continue
        texts -= shared.get(stage.pk, set())
        for ruling in Ruling.objects.filter(item__stage=stage).exclude(answer=None):
            if texts.intersection(_free_texts(stage, ruling)):
                ruling.answer = None
                ruling.save(update_fields=["answer"])
        for item in stage.items.exclude(expected=None):
            units = item.expected["gold"].values() if item.expected else ()
            if _original_key(item) != item.key and texts.intersection(
                _folded_texts([list(x.values()) for x in units])
            ):
                retire_known_item(item)
                stage.items.filter(pk=item.pk).update(expected=None)


def _rulings_copied_from(judgement: Judgement) -> list[int]:
    return [x.pk for x in judgement.item.rulings.all() if x.answer == judgement.answer]


def _original_key(item: Item) -> str:
    """Returns the key of the item that a known item was copied from, by removing the suffix."""
    return item.key.removesuffix(f" ({item.use})") if item.use else item.key


def _free_texts(stage: Stage, row: Judgement | Ruling) -> Iterator[str]:
    task_type = stage.task_type_under(row.protocol)
    free = {name for name, x in task_type.variables().items() if x.level == "text" or not x.shared}
    for coding in task_type.codings(row.item.record, row.answer or {}) if free else ():
        if coding.variable in free and not coding.unit:
            yield from _folded_texts(coding.value)


def _folded_texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for each in value for text in _folded_texts(each)]
    return [fold(value)] if isinstance(value, str) else []


def erase_answers(annotator: Annotator) -> dict[int, Pruner]:
    """Deletes their answers, prunes the items derived from those, and returns pruners by stage."""
    touched = set(annotator.judgements.values_list("round__stage", flat=True))
    exclusions.free_places(annotator.judgements.all())
    annotator.judgements.all().delete()
    Lease.objects.filter(enrolment__annotator=annotator).delete()
    pruners = {}
    for stage in annotator.study.stages.order_by("pk"):
        if stage.source and stage.source_id in touched:
            touched.add(stage.pk)
            pruners[stage.pk] = DerivesItems.of(stage.task_type).erasure_pruner(
                _full_record(stage.source)
            )
            for item in stage.items.exclude(fields={}).iterator():
                _prune(item, pruners[stage.pk])
            recount_items(stage)
    return pruners


def _full_record(stage: Stage) -> StageRecord:
    """Returns the stage with all its judgements, since any may have counted for derived items.

    The systems have only their names.
    """
    states = [Item.State.WITHDRAWN, Item.State.ORPHANED, Item.State.ACTIVE]
    items = stage.items.filter(state__in=states).order_by("-state")
    records = read_items(items)
    judgements = list(read_judgements(stage, Judgement.objects.filter(item__in=items), records))
    if stage.task_type.passes_on_final_answers:
        rulings = Ruling.objects.filter(item__in=items).exclude(answer=None)
        judgements += [JudgementRecord(ruling.item.key, ruling.answer or {}) for ruling in rulings]
    systems: dict[str, JSON] = {name: {} for name in stage.systems.values_list("name", flat=True)}
    protocols = protocol_settings(stage)
    return StageRecord(stage.key, stage.type, [*records.values()], judgements, systems, protocols)


def _prune(item: Item, prune: Pruner) -> None:
    rows: list[Judgement | Ruling] = [*item.judgements.all(), *item.rulings.exclude(answer=None)]
    answers: list[JSON] = [row.answer or {} for row in rows]
    record = replace(item.record, key=_original_key(item))
    if (pruned := prune(record, answers)) == (record, answers):
        return
    Lease.objects.filter(task__item=item).update(sent=None, draft=None)
    item.replies.all().delete()
    Vector.objects.filter(item=item).delete()
    if pruned and not item.use:
        item.fields, item.private = pruned[0].fields, pruned[0].private
        for row, answer in zip(rows, pruned[1], strict=True):
            row.answer = answer
            row.save(update_fields=["answer"])
    else:
        # The whole item was theirs, so what others said about it would reveal it. A known item goes
        # if any part was theirs, since its right answer holds that part too.
        retire_known_item(item)
        item.expected = None
        pool.release_leases(Lease.objects.filter(task__item=item, use=""))
        item.judgements.all().delete()
        item.rulings.all().delete()
        Lease.objects.filter(task__item=item).delete()
        if item.state == Item.State.ACTIVE:
            item.tasks.update(places=F("places") - Task.HELD_BACK)
        item.fields, item.state = {}, Item.State.RETIRED if item.use else Item.State.REPLACED
    item.save()
