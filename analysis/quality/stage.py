"""Everybody who came to a stage, with their conduct and flags."""

from dataclasses import dataclass

from django.db.models import Q

from analysis.quality.conduct import Conduct, Showing, conduct_of
from analysis.quality.flags import Flag, flags_of
from annotation import snapshots
from annotation.models import Enrolment, Item, Judgement, Lease, Stage
from annotation.records import StageRecord
from projects.transactions import reading


@dataclass(frozen=True)
class Profile:
    enrolment: Enrolment
    conduct: Conduct
    flags: list[Flag]

    @property
    def standing(self) -> str:
        return self.enrolment.standing


def profiles(stage: Stage) -> list[Profile]:
    """From all their work, pilots and exclusions too, so that evidence outlasts a verdict."""
    with reading():
        enrolments = list(stage.enrolments.select_related("annotator__identity").order_by("pk"))
        people = conduct_of(_record(stage), _showings(stage))
    flags = flags_of(people)
    return [
        Profile(
            x, people.get(x.annotator.pseudonym, Conduct()), flags.get(x.annotator.pseudonym, [])
        )
        for x in enrolments
        if x.annotator.kind != "model"
    ]


def _record(stage: Stage) -> StageRecord:
    items = stage.items.filter(state=Item.State.ACTIVE)
    rounds = stage.rounds.filter(purpose__in=("main", "pilot"))
    judgements = Judgement.objects.filter(round__in=rounds, item__state=Item.State.ACTIVE)
    judgements = judgements.exclude(status__in=("pending", "superseded"))
    records = snapshots.item_records(items), snapshots.judgement_records(judgements)
    return StageRecord(stage.key, stage.type, *records, {}, snapshots.protocol_settings(stage))


def _showings(stage: Stage) -> list[Showing]:
    leases = Lease.objects.filter(enrolment__stage=stage)
    met = Q(state=Lease.State.SKIPPED) | Q(state=Lease.State.ANSWERED, judgements__revision=0)
    rows = leases.filter(met).values_list(
        *("enrolment__annotator__pseudonym", "enrolment__annotator__kind", "task__item__key"),
        *("task__item__state", "use", "claimed", "expires", "judgements__created"),
        *("passed", "typing"),
    )
    return [
        Showing(
            name,
            item,
            use,
            (min(end, lapse) - start).total_seconds() if end and kind == "person" else None,
            passed if state == Item.State.KNOWN else None,
            end is None,
            typing,
        )
        for name, kind, item, state, use, start, lapse, end, passed, typing in rows.iterator()
    ]
