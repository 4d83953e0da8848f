"""Frozen, hashed copies of a stage's data."""

import hashlib
import json
import secrets
import zlib
from functools import lru_cache
from sys import intern

from django.db.models import Count, Max, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast

from annotation.lineage import origins
from annotation.models import (
    Exclusion,
    Item,
    Judgement,
    Review,
    Round,
    Ruling,
    Run,
    Snapshot,
    Stage,
    seconds_taken,
)
from annotation.stages import sampling
from annotation.stages.final_answers import final_answers
from annotation.stages.gold_labels import gold_with_final_answers
from annotation.stages.items import active_items
from annotation.tasktypes.capabilities import DerivesItems
from manyvoices.records import (
    JSON,
    Assistance,
    ItemRecord,
    JudgementRecord,
    StageRecord,
    StudyStage,
)
from manyvoices.text.strings import canonical, digest
from projects.database.transactions import read_transaction, write_transaction
from projects.models import Annotator, Study

FORMAT = 1
# Bytes in one transaction, so that annotators never wait long.
PIECE_BYTES = 500_000
UNFINISHED = "-"
Status = Judgement.Status
PERSON = Annotator.Kind.PERSON.value


def read_stage(
    stage: Stage, pilot: Round | None = None, with_excluded: bool = False, only_sealed: bool = False
) -> StageRecord:
    """The stage's data as they are now: those of one pilot, or else all but the pilots'.

    What somebody withdrew at their own wish stays out even `with_excluded`.
    """
    rounds = [pilot] if pilot else stage.rounds.exclude(purpose__in=("pilot", "check"))
    wanted = Q(status=Status.COUNTED) | Q(status=Status.CHECK, outdated=0)
    if with_excluded:
        by_leads = stage.study.exclusions.exclude(scope=Exclusion.Scope.WITHDRAWAL)
        wanted |= Q(exclusion__in=by_leads)
    with read_transaction():
        active = active_items(stage).filter(tasks__round=pilot) if pilot else active_items(stage)
        rows = Judgement.objects.filter(wanted, round__in=rounds, item__state=Item.State.ACTIVE)
        if with_excluded and stage.source_id:
            active = _with_orphans(stage)
            rows = Judgement.objects.filter(wanted, round__in=rounds, item__in=active)
        if only_sealed:
            active = sampling.sealed_items(stage)
            rows = rows.filter(item__in=active)
        judgements = judgement_records(rows)
        if any(x.repeat for x in judgements):
            firsts = {(x.item, x.annotator) for x in judgements if not x.repeat}
            judgements = [x for x in judgements if (x.item, x.annotator) in firsts]
        return StageRecord(
            stage.key,
            stage.type,
            item_records(active),
            judgements,
            dict(sorted(stage.root.systems.values_list("name", "outputs"))) if not pilot else {},
            protocol_settings(stage),
            _attributes(stage),
            _gold(stage),
            _final(stage) if not pilot else {},
            _assistance(stage) if not pilot else Assistance(),
            _recoded(stage) if not (pilot or only_sealed) else [],
        )


def read_stages(
    study: Study, with_excluded: bool = False, first_type: str = ""
) -> list[StudyStage]:
    """Every stage, less its orphans. With `first_type`, the chains that begin with such a stage."""
    stages = study.stages.select_related("source")
    parts = [
        StudyStage(
            x.title,
            read_stage(x, None, with_excluded),
            x.source.key if x.source else None,
            source_snapshot(x),
        )
        for x in stages
        if not first_type or x.root.type == first_type
    ]
    return origins.without_orphans(parts)


def _with_orphans(stage: Stage) -> QuerySet[Item]:
    """One item for each key: the active one, or else the latest orphan."""
    orphans = stage.items.filter(state=Item.State.ORPHANED)
    free = orphans.exclude(key__in=active_items(stage).values("key"))
    latest = free.values("key").annotate(last=Max("pk")).values("last")
    return stage.items.filter(Q(state=Item.State.ACTIVE) | Q(pk__in=latest)).order_by("pk")


def source_snapshot(stage: Stage) -> StageRecord | None:
    task_type = stage.task_type
    wanted = isinstance(task_type, DerivesItems) and task_type.scored_on_snapshot
    return thaw(stage.drawn_from) if wanted and stage.drawn_from else None


def item_records(items: QuerySet[Item]) -> list[ItemRecord]:
    return [
        ItemRecord(*x) for x in items.values_list("key", "fields", "private", "media").iterator()
    ]


def judgement_records(judgements: QuerySet[Judgement]) -> list[JudgementRecord]:
    """Equal answers may be one object, which saves most of the memory where there are few kinds."""
    parsed = lru_cache(maxsize=20_000)(json.loads)
    columns = ("item__key", Cast("answer", TextField()), "annotator__pseudonym", "annotator__kind")
    more = (
        "protocol__version",
        "repeat",
        "assisted",
        "revision",
        "lease__claimed",
        "created",
        "took",
    )
    rows = judgements.order_by("pk").values_list(*columns, *more).iterator()
    return [
        JudgementRecord(
            *(intern(item), parsed(answer), name and intern(name), intern(kind or PERSON)),
            *(version, repeat, at.timestamp(), assisted),
            took or seconds_taken(kind, revision, claimed, at),
        )
        for item, answer, name, kind, version, repeat, assisted, revision, claimed, at, took in rows
    ]


def protocol_settings(stage: Stage) -> list[JSON]:
    return list(stage.protocols.order_by("version").values_list("settings", flat=True))


def _gold(stage: Stage) -> dict[str, JSON]:
    rulings = final_answers(stage).values()
    ruled = [(stage.task_type_under(x.protocol), x.item.record, x.answer or {}) for x in rulings]
    return gold_with_final_answers(stage.gold, ruled, stage.task_type)


def _final(stage: Stage) -> dict[str, JSON]:
    rulings = final_answers(stage).values() if stage.task_type.passes_on_final_answers else ()
    return {x.item.key: x.answer for x in rulings if x.answer}


def _assistance(stage: Stage) -> Assistance:
    sealed = dict(sampling.sealed_items(stage).values_list("pk", "key"))
    found = stage.runs.select_related("annotator", "protocol").defer("trained", "brief")
    runs = [
        {"name": x.annotator.pseudonym, "model": x.model, "scope": x.scope}
        | {"protocol": x.protocol.version, "done": x.state == Run.State.DONE}
        | {"unasked": [sealed[pk] for pk in x.lacks(sealed)] if x.scores else []}
        | {"for_prevalence": x.for_prevalence}
        for x in found
    ]
    if not stage.takes_suggestions:
        return Assistance(runs=runs)
    rulings = {
        x.item.key: x.answer | {"protocol": x.protocol.version}
        for x in final_answers(stage).values()
        if x.answer
    }
    verdicts = Review.objects.filter(run__stage=stage).values_list("verdicts", flat=True)
    met = active_items(stage).filter(pk__in=[int(pk) for each in verdicts for pk in each or ()])
    return Assistance([*sealed.values()], list(met.values_list("key", flat=True)), runs, rulings)


def _recoded(stage: Stage) -> list[JudgementRecord]:
    if not stage.takes_suggestions:
        return []
    out = Exclusion.objects.filter(study=stage.study_id, undone=None).exclude(annotator=None)
    old = stage.round.judgements.filter(status=Status.SUPERSEDED, outdated__gt=0, repeat=0)
    old = old.exclude(
        annotator__in=out.exclude(scope=Exclusion.Scope.JUDGEMENT).values("annotator")
    )
    return judgement_records(old.filter(item__state=Item.State.ACTIVE))


def _attributes(stage: Stage) -> dict[str, JSON]:
    described = Annotator.objects.filter(study=stage.study_id).exclude(attributes={})
    return dict(described.order_by("pk").values_list("pseudonym", "attributes"))


def freeze(stage: Stage, record: StageRecord) -> Snapshot:
    """Stores the record, unless the same one is stored already. Hold the study's lock."""
    content = canonical({"format": FORMAT, **record.as_json()}).encode()
    name = hashlib.sha256(content).hexdigest()
    if stored := stage.snapshots.defer("data").filter(digest=name).first():
        return stored
    data = zlib.compress(content, 3)
    with write_transaction():
        snapshot = stage.snapshots.create(digest=_unfinished_digest(), data=data[:PIECE_BYTES])
    for start in range(PIECE_BYTES, len(data), PIECE_BYTES):
        with write_transaction():
            snapshot.pieces.create(data=data[start : start + PIECE_BYTES])
    with write_transaction():
        snapshot.digest = name
        snapshot.save(update_fields=["digest"])
    return snapshot


def thaw(snapshot: Snapshot) -> StageRecord:
    rest = snapshot.pieces.order_by("pk").values_list("data", flat=True)
    return StageRecord.from_json(json.loads(zlib.decompress(b"".join([snapshot.data, *rest]))))


def discard(unwanted: QuerySet[Snapshot]) -> None:
    for snapshot in unwanted.only("pk"):
        with write_transaction():
            Snapshot.objects.filter(pk=snapshot.pk).update(digest=_unfinished_digest())
        for piece in snapshot.pieces.values_list("pk", flat=True):
            with write_transaction():
                snapshot.pieces.filter(pk=piece).delete()
        with write_transaction():
            snapshot.delete()


def _unfinished_digest() -> str:
    return UNFINISHED + secrets.token_hex(16)


def stage_fingerprint(stage: Stage, with_systems: bool = True, for_results: bool = True) -> str:
    """Changes whenever a snapshot of the stage would, at a small part of the cost."""
    # Few later stages draw on a run's labels, other than as a system's outputs.
    drawn_on = Q(run=None)
    if stage.task_type.passes_on_model_runs:
        drawn_on |= Q(run__state=Run.State.DONE)
    rounds = stage.rounds.all() if for_results else stage.rounds.filter(drawn_on)
    own = Judgement.objects.filter(round__in=[*rounds.values_list("pk", flat=True)])
    # By status, so that most rows are met in the index alone.
    judgements = own.filter(status=Status.COUNTED).aggregate(counted=Sum("pk"))
    judgements |= own.filter(status__in=set(Status.values) - {Status.COUNTED}).aggregate(
        revised=Count("pk", filter=Q(status=Status.SUPERSEDED)),
        **{
            "repeated": Count("pk", filter=Q(repeat__gt=0)),
            "excluded": Sum("exclusion"),
        }
        if for_results
        else {},
    )
    items = [*active_items(stage).aggregate(Count("pk"), Max("pk")).values()]
    items += (
        stage.items.filter(state=Item.State.WITHDRAWN).order_by("pk").values_list("pk", flat=True)
    )
    systems = list(stage.root.systems.values_list("name", "digest")) if with_systems else []
    rulings = Ruling.objects.filter(item__stage=stage)
    beside = [_attributes(stage), rulings.count(), vars(_assistance(stage))] if for_results else []
    beside += [rulings.count()] if stage.task_type.passes_on_final_answers else []
    return digest([str(judgements), items, systems, beside])
