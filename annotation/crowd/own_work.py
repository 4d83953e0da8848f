"""Keeps people from judging what they wrote, also after they have been admitted.

For `not_authors: own_items`, each of a person's own items gets a lease in the state `own`. It holds
no place, and a claim passes over it as over any task that they have seen, with no further query.
"""

from django.db.models import QuerySet
from django.utils import timezone

from annotation.crowd import authors
from annotation.crowd.pool import release_leases
from annotation.models import Enrolment, Lease, Stage
from projects.database.transactions import CHUNK

State = Lease.State


def keep_authors_away(stage: Stage, enrolments: QuerySet[Enrolment], after_item: int = 0) -> None:
    """Call it in a transaction, whenever items or a person's browsers have been added.

    Items up to the primary key `after_item` are taken to have been dealt with.
    """
    if stage.keeps_authors_out:
        judges = list(enrolments.filter(readmitted=False).values_list("annotator", flat=True))
        found = enrolments.filter(annotator__in=authors.authors_among(stage, judges))
        found.update(cleared=False)  # The rules are then checked again, and turn them away.
        release_leases(Lease.objects.filter(enrolment__in=found, use=""))
    elif stage.keeps_own_items_away:
        _mark_own_items(stage, enrolments, after_item)


def mark_own_items_of(enrolment: Enrolment) -> None:
    """Call it before somebody is cleared for work."""
    if (stage := enrolment.stage).keeps_own_items_away:
        _mark_own_items(stage, stage.enrolments.filter(pk=enrolment.pk), 0)


def _mark_own_items(stage: Stage, enrolments: QuerySet[Enrolment], after_item: int) -> None:
    enrolment_of = dict(enrolments.values_list("annotator", "pk"))
    authorship = authors.Authorship(stage, list(enrolment_of))
    if not authorship.by_origin:
        return
    tasks = stage.round.tasks.filter(item__gt=after_item).order_by("pk")
    own = {
        (task, enrolment_of[judge])
        for task, key in tasks.values_list("pk", "item__key").iterator()
        for judge in authorship.of(key)
    }
    leases = Lease.objects.filter(enrolment__in=enrolments, task__item__gt=after_item, repeat=0)
    rows = leases.values_list("pk", "task", "enrolment", "state")
    existing = {(task, enrolment): (pk, state) for pk, task, enrolment, state in rows.iterator()}
    marks = (existing[pair] for pair in own & existing.keys())
    offered = leases.filter(pk__in=[pk for pk, x in marks if x not in (State.OWN, State.ANSWERED)])
    release_leases(offered)
    offered.exclude(state=State.ANSWERED).update(state=State.OWN)
    now = timezone.now()
    common = {"round": stage.round, "protocol": stage.protocol, "claimed": now, "expires": now}
    Lease.objects.bulk_create(
        [
            Lease(task_id=task, enrolment_id=enrolment, state=State.OWN, layout={}, **common)
            for task, enrolment in sorted(own - existing.keys())
        ],
        batch_size=CHUNK,
        ignore_conflicts=True,
    )
