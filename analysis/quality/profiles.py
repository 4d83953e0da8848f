"""Everybody who came to a stage, with their conduct and flags, and its contested items."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Count

from analysis.quality.conduct import Conduct, ShownTask, conduct_of
from analysis.quality.contested import contested
from analysis.quality.flags import Flag, flags_of
from annotation.crowd.repeat_visitors import suspected_duplicates
from annotation.lineage import snapshots
from annotation.lineage.result_cache import ResultCache
from annotation.models import Enrolment, Item, Judgement, Lease, Stage, Task, Visit
from manyvoices.progress import ProgressReporter
from manyvoices.records import StageRecord
from manyvoices.text.strings import counted
from projects.database.transactions import read_transaction


@dataclass(frozen=True)
class Profile:
    enrolment: Enrolment
    conduct: Conduct
    flags: list[Flag]

    @property
    def standing(self) -> str:
        return self.enrolment.standing


def profiles(stage: Stage, people: Mapping[str, Conduct]) -> list[Profile]:
    """Joins the conduct, which may be cached, to the enrolments as they are now."""
    enrolments = stage.enrolments.select_related("annotator__identity").order_by("pk")
    flags, of_identity = flags_of(people), identity_flags(stage)
    return [
        Profile(
            enrolment,
            people.get(name := enrolment.annotator.pseudonym) or Conduct(),
            [*flags.get(name, []), *of_identity.get(enrolment.pk, [])],
        )
        for enrolment in enrolments
        if enrolment.annotator.kind != "model"
    ]


def identity_flags(stage: Stage) -> dict[int, list[Flag]]:
    """Returns the doubts about who somebody is, by enrolment."""
    flags = defaultdict(list)
    for enrolment, group in suspected_duplicates(stage).items():
        innocent = "They may be one person, or share a home or a computer."
        flags[enrolment].append(Flag("Same person?", f"{group.evidence(enrolment)} {innocent}"))
    unproven = Visit.objects.filter(link__stage=stage, unproven=True)
    for enrolment, count in unproven.values_list("enrolment").annotate(Count("pk")):
        evidence = (
            f"Their id came in {counted(count, 'other browser')}, with no proof that it was them. "
            "Such a browser can take new tasks, but not read, change or remove earlier answers. "
            "Changing phones can look the same."
        )
        flags[enrolment].append(Flag("Another browser", evidence))
    return flags


def _conduct(stage: Stage, feedback: ProgressReporter) -> dict[str, Conduct]:
    """Uses all their work, also pilots and excluded answers, so an exclusion keeps its evidence."""
    with read_transaction():
        feedback.progress("Reading the answers", 0, 3)
        record = _record(stage)
        feedback.progress("Reading the times", 1, 3)
        shown_tasks = _shown_tasks(stage)
    feedback.progress("Comparing people", 2, 3)
    return conduct_of(record, shown_tasks)


def _contested(stage: Stage, feedback: ProgressReporter) -> dict[str, float]:
    feedback.progress("Reading the answers", 0, 2)
    record = snapshots.read_stage(stage)
    feedback.progress("Comparing the answers", 1, 2)
    return contested(record)


CONDUCT = ResultCache("conduct", "Looking at everybody's work", dict[str, Conduct], _conduct)
CONTESTED = ResultCache("contested", "Finding the contested items", dict[str, float], _contested)


def _record(stage: Stage) -> StageRecord:
    items = stage.items.filter(state=Item.State.ACTIVE)
    rounds = stage.rounds.filter(purpose__in=("main", "pilot"))
    judgements = Judgement.objects.filter(round__in=rounds, item__state=Item.State.ACTIVE)
    judgements = judgements.exclude(status__in=("pending", "superseded"))
    records = snapshots.item_records(items), snapshots.judgement_records(judgements)
    return StageRecord(stage.key, stage.type, *records, {}, snapshots.protocol_settings(stage))


def _shown_tasks(stage: Stage) -> list[ShownTask]:
    """Joins in Python, since PostgreSQL can take minutes on tables that it has no statistics of."""
    rounds = list(stage.rounds.values_list("pk", flat=True))
    people = stage.enrolments.values_list("pk", "annotator__pseudonym", "annotator__kind")
    names = {pk: (name, kind) for pk, name, kind in people}
    items = {pk: (key, state) for pk, key, state in stage.items.values_list("pk", "key", "state")}
    tasks = dict(Task.objects.filter(round__in=rounds).values_list("pk", "item"))
    firsts = Judgement.objects.filter(round__in=rounds, revision=0).exclude(lease=None)
    ends = dict(firsts.values_list("lease", "created"))
    ended = (Lease.State.SKIPPED, Lease.State.ANSWERED)
    rows = Lease.objects.filter(round__in=rounds, state__in=ended).values_list(
        "pk", "enrolment", "task", "use", "claimed", "expires", "passed", "typing"
    )
    shown = []
    for pk, enrolment, task, use, start, expires, passed, typing in rows.iterator():
        (name, kind), (item, state), end = names[enrolment], items[tasks[task]], ends.get(pk)
        seconds = (min(end, expires) - start).total_seconds() if end and kind == "person" else None
        scored = passed if state == Item.State.KNOWN else None
        shown.append(ShownTask(name, item, use, seconds, scored, end is None, typing))
    return shown
