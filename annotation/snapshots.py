"""Frozen, hashed copies of a stage's data."""

import hashlib
import json
import zlib

from django.db.models import Count, Max, Q, QuerySet

from annotation.items import active_items
from annotation.models import Item, Judgement, Round, Snapshot, Stage
from annotation.records import JSON, ItemRecord, JudgementRecord, StageRecord
from projects.models import Annotator
from projects.text import canonical, digest
from projects.transactions import reading, writing

FORMAT = 1
PERSON = Annotator.Kind.PERSON.value


def counted_judgements(stage: Stage, pilot: Round | None = None) -> QuerySet[Judgement]:
    rounds = [pilot] if pilot else stage.rounds.exclude(purpose=Round.Purpose.PILOT)
    return Judgement.objects.filter(
        round__in=rounds, status=Judgement.Status.COUNTED, item__state=Item.State.ACTIVE
    ).order_by("pk")


def read_stage(stage: Stage, pilot: Round | None = None) -> StageRecord:
    """The stage's data as they are now: those of one pilot, or else all but the pilots'."""
    columns = ("item__key", "answer", "annotator__pseudonym", "annotator__kind")
    with reading():
        active = active_items(stage).filter(tasks__round=pilot) if pilot else active_items(stage)
        items = active.values_list("key", "fields", "private", "media")
        judgements = counted_judgements(stage, pilot).values_list(
            *columns, "protocol__version", "repeat", "created"
        )
        return StageRecord(
            stage.key,
            stage.type,
            [ItemRecord(*row) for row in items.iterator()],
            [
                JudgementRecord(item, answer, name, kind or PERSON, version, repeat, at.timestamp())
                for item, answer, name, kind, version, repeat, at in judgements.iterator()
            ],
            dict(sorted(stage.root.systems.values_list("name", "outputs"))) if not pilot else {},
            list(stage.protocols.order_by("version").values_list("settings", flat=True)),
            _attributes(stage),
            stage.gold,
        )


def _attributes(stage: Stage) -> dict[str, JSON]:
    described = Annotator.objects.filter(study=stage.study_id).exclude(attributes={})
    return dict(described.order_by("pk").values_list("pseudonym", "attributes"))


def freeze(stage: Stage, record: StageRecord) -> Snapshot:
    """Stores the record, unless the same one is stored already."""
    content = canonical(
        {
            "format": FORMAT,
            "key": record.key,
            "type": record.type,
            "items": [(x.key, x.fields, x.private, x.media) for x in record.items],
            "judgements": [
                (x.item, x.answer, x.annotator, x.kind, x.protocol, x.repeat, x.time)
                for x in record.judgements
            ],
            "systems": record.systems,
            "protocols": record.protocols,
            "attributes": record.attributes,
            "gold": record.gold,
        }
    ).encode()
    data, name = zlib.compress(content), hashlib.sha256(content).hexdigest()
    with writing():
        stored = Snapshot.objects.defer("data")
        return stored.get_or_create(stage=stage, digest=name, defaults={"data": data})[0]


def thaw(snapshot: Snapshot) -> StageRecord:
    data = json.loads(zlib.decompress(snapshot.data))
    items = [ItemRecord(*row) for row in data["items"]]
    judgements = [JudgementRecord(*row) for row in data["judgements"]]
    rest = [data[name] for name in ("systems", "protocols", "attributes", "gold")]
    return StageRecord(data["key"], data["type"], items, judgements, *rest)


def mark(stage: Stage, with_systems: bool = True, with_attributes: bool = True) -> str:
    """Changes whenever a snapshot of the stage would, at a small part of the cost."""
    judgements = Judgement.objects.filter(round__stage=stage).aggregate(
        counted=Count("pk", filter=Q(status=Judgement.Status.COUNTED)),
        revised=Count("pk", filter=Q(status=Judgement.Status.SUPERSEDED)),
    )
    items = [*active_items(stage).aggregate(Count("pk"), Max("pk")).values()]
    items += (
        stage.items.filter(state=Item.State.WITHDRAWN).order_by("pk").values_list("pk", flat=True)
    )
    systems = list(stage.root.systems.values_list("name", "digest")) if with_systems else []
    return digest([judgements, items, systems, _attributes(stage) if with_attributes else {}])
