"""Declares and queues jobs. A job may be run twice, so it must be idempotent."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.conf import settings

from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import digest
from projects.database.transactions import write_transaction
from projects.models import Job, Study

Work = Callable[[Job, ProgressReporter], None]
_WORK: dict[str, Work] = {}
ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)


def job(kind: str) -> Callable[[Work], Work]:
    """Registers a job's function. Queued jobs store `kind`, so it must never be renamed."""

    def register(work: Work) -> Work:
        _WORK[kind] = work
        return work

    return register


def work_for(kind: str) -> Work:
    for module in settings.JOB_MODULES:
        import_module(module)
    return _WORK[kind]


def enqueue(study: Study, kind: str, title: str, **arguments: Any) -> Job:
    """Queues a job, or returns the same one if it is already waiting or running."""
    fingerprint = digest([kind, arguments])
    with write_transaction():
        queued, _ = Job.objects.filter(state__in=ACTIVE).get_or_create(
            study=study,
            fingerprint=fingerprint,
            defaults={"kind": kind, "title": title, "arguments": arguments},
        )
    return queued


def cancel(study_id: int, kind: str, **arguments: Any) -> None:
    """Ends the job if it is waiting in the queue. A running job must end by itself."""
    same = Job.objects.filter(study=study_id, fingerprint=digest([kind, arguments]))
    with write_transaction():
        same.filter(state=Job.State.QUEUED).update(state=Job.State.DONE, step="")
