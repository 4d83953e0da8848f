"""Rewrites the snapshots that later stages were derived from, without an erased person."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from annotation.erasure.masks import IdMasks
from annotation.lineage import snapshots
from annotation.models import Snapshot
from annotation.tasktypes.capabilities import Pruner
from manyvoices.records import ItemRecord, JudgementRecord, StageRecord
from manyvoices.tables.label_sets import split_labels
from projects.models import Study


@dataclass(frozen=True)
class SnapshotChange:
    """What an erasure does to a snapshot."""

    pseudonym: str
    # The pseudonym under which their answers stay, or None if those go too.
    staying_as: str | None
    # The free texts that only they wrote, if their answers go.
    texts: Set[str]
    masks: IdMasks


def prepare(study: Study, change: SnapshotChange) -> dict[int, Snapshot]:
    """Stores the successors of first stages' snapshots, by the number of the one to be replaced.

    These are the large ones, and no pruning changes them, so this need not be in the transaction.
    """
    first = Snapshot.objects.filter(stage__study=study, stage__source=None).defer("data")
    return {snapshot.pk: _rewrite(snapshot, change, None) for snapshot in first}


def replace_all(
    study: Study,
    change: SnapshotChange,
    pruners: Mapping[int, Pruner],
    prepared: Mapping[int, Snapshot],
) -> None:
    """Call it inside the erasure's transaction."""
    used = Snapshot.objects.filter(stage__study=study).exclude(users=None).defer("data")
    for snapshot in used:
        successor = prepared.get(snapshot.pk) or _rewrite(
            snapshot, change, pruners.get(snapshot.stage_id)
        )
        snapshot.users.update(drawn_from=successor)
    Snapshot.objects.filter(stage__study=study, users=None).only("pk").delete()


def _rewrite(snapshot: Snapshot, change: SnapshotChange, prune: Pruner | None) -> Snapshot:
    stage, before = snapshot.stage, snapshots.thaw(snapshot)
    name, new, texts = change.pseudonym, change.staying_as, change.texts
    judgements, recoded = (
        [
            replace(x, annotator=new) if x.annotator == name else x
            for x in given
            if new or x.annotator != name
        ]
        for given in (before.judgements, before.recoded)
    )
    attributes = {who: values for who, values in before.attributes.items() if who != name}
    free = [name for name, x in stage.task_type.variables().items() if not x.shared]
    gold = dict(before.gold) | {
        variable: {item: x for item, x in labels.items() if texts.isdisjoint([x, *split_labels(x)])}
        for variable, labels in before.gold.items()
        if variable in free
    }
    gone = [x.answer for x in before.judgements if x.annotator == name and not new]
    final = {item: answer for item, answer in before.final.items() if answer not in gone}
    record = replace(before, judgements=judgements, attributes=attributes, gold=gold, final=final)
    record = replace(record, recoded=recoded)
    if prune:
        record = _pruned(record, prune)
    if change.masks.names:
        record = _masked(record, change.masks)
    return snapshot if record == before else snapshots.freeze(stage, record)


def _masked(record: StageRecord, masks: IdMasks) -> StageRecord:
    """As the rows are masked, so that the two still agree."""
    items = [masks.item(x) for x in record.items]
    judgements, recoded = (
        [replace(x, item=masks.text(x.item), answer=masks.value(x.answer)) for x in given]
        for given in (record.judgements, record.recoded)
    )
    names = ("systems", "protocols", "attributes", "gold", "final")
    others = {name: masks.value(getattr(record, name)) for name in names}
    assistance = {name: masks.value(value) for name, value in vars(record.assistance).items()}
    others["assistance"] = replace(record.assistance, **assistance)
    return replace(record, items=items, judgements=judgements, recoded=recoded, **others)


def _pruned(record: StageRecord, prune: Pruner) -> StageRecord:
    places = defaultdict(list)
    for place, judgement in enumerate(record.judgements):
        places[judgement.item].append(place)
    items: list[ItemRecord] = []
    judgements: dict[int, JudgementRecord] = {}
    for item in record.items:
        if pruned := prune(item, [record.judgements[n].answer for n in places[item.key]]):
            items.append(pruned[0])
            for n, answer in zip(places[item.key], pruned[1], strict=True):
                judgements[n] = replace(record.judgements[n], answer=answer)
    return replace(record, items=items, judgements=[judgements[n] for n in sorted(judgements)])
