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
    """Stores rewritten snapshots of first stages, and returns them by the id of the old one.

    These are the large ones, and pruning never changes them, so this can precede the transaction.
    """
    first = Snapshot.objects.filter(stage__study=study, stage__source=None).defer("data")
    return {snapshot.pk: _rewrite(snapshot, change, None) for snapshot in first}


def replace_all(
    study: Study,
    change: SnapshotChange,
    pruners: Mapping[int, Pruner],
    prepared: Mapping[int, Snapshot],
) -> None:
    """Replaces every snapshot that is in use. Call it inside the erasure's transaction."""
    used = Snapshot.objects.filter(stage__study=study).exclude(users=None).defer("data")
    for snapshot in used:
        rewritten = prepared.get(snapshot.pk) or _rewrite(
            snapshot, change, pruners.get(snapshot.stage_id)
        )
        snapshot.users.update(drawn_from=rewritten)
    Snapshot.objects.filter(stage__study=study, users=None).only("pk").delete()


def _rewrite(snapshot: Snapshot, change: SnapshotChange, prune: Pruner | None) -> Snapshot:
    stage, before = snapshot.stage, snapshots.thaw(snapshot)
    pseudonym, staying_as, texts = change.pseudonym, change.staying_as, change.texts
    judgements, recoded = (
        [
            replace(row, annotator=staying_as) if row.annotator == pseudonym else row
            for row in given
            if staying_as or row.annotator != pseudonym
        ]
        for given in (before.judgements, before.recoded)
    )
    attributes = {who: values for who, values in before.attributes.items() if who != pseudonym}
    free = [name for name, x in stage.task_type.variables().items() if not x.shared]
    gold = dict(before.gold) | {
        variable: {item: x for item, x in labels.items() if texts.isdisjoint([x, *split_labels(x)])}
        for variable, labels in before.gold.items()
        if variable in free
    }
    gone = [x.answer for x in before.judgements if x.annotator == pseudonym and not staying_as]
    final = {item: answer for item, answer in before.final.items() if answer not in gone}
    record = replace(before, judgements=judgements, attributes=attributes, gold=gold, final=final)
    record = replace(record, recoded=recoded)
    if prune:
        record = _pruned(record, prune)
    if change.masks.names:
        record = _masked(record, change.masks)
    return snapshot if record == before else snapshots.freeze(stage, record)


def _masked(record: StageRecord, masks: IdMasks) -> StageRecord:
    """Masks a snapshot just as the rows are masked, so that the two still agree."""
    items = [masks.item(x) for x in record.items]
    judgements, recoded = (
        [replace(row, item=masks.text(row.item), answer=masks.value(row.answer)) for row in given]
        for given in (record.judgements, record.recoded)
    )
    names = ("systems", "protocols", "attributes", "gold", "final")
    others = {name: masks.value(getattr(record, name)) for name in names}
    assistance = {name: masks.value(value) for name, value in vars(record.assistance).items()}
    others["assistance"] = replace(record.assistance, **assistance)
    return replace(record, items=items, judgements=judgements, recoded=recoded, **others)


def _pruned(record: StageRecord, prune: Pruner) -> StageRecord:
    positions = defaultdict(list)
    for position, judgement in enumerate(record.judgements):
        positions[judgement.item].append(position)
    items: list[ItemRecord] = []
    judgements: dict[int, JudgementRecord] = {}
    for item in record.items:
        if pruned := prune(item, [record.judgements[n].answer for n in positions[item.key]]):
            items.append(pruned[0])
            for n, answer in zip(positions[item.key], pruned[1], strict=True):
                judgements[n] = replace(record.judgements[n], answer=answer)
    return replace(record, items=items, judgements=[judgements[n] for n in sorted(judgements)])
