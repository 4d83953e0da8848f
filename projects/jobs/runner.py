"""Runs jobs under a lease. When a runner dies its lease passes, and the job is run again."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime, timedelta
from typing import Any, NoReturn

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from projects.errors import InputError
from projects.feedback import Feedback
from projects.jobs.queue import ACTIVE, work_for
from projects.models import Job
from projects.transactions import writing

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
POLL_SECONDS = 0.25
HEARTBEAT_SECONDS = 0.5
# A job that gives way has had at least this long.
TURN_SECONDS = 10


class _GaveWay(BaseException):
    """No `except Exception` of the work may catch it."""


def dispatch_forever(send: Callable[[int], None]) -> NoReturn:
    """Hands each due job to `send`, and again each lease period until somebody takes it."""
    sent: dict[tuple[int, datetime], float] = {}
    while True:
        pause = POLL_SECONDS
        try:
            close_old_connections()
            recently = time.monotonic() - settings.JOB_LEASE_SECONDS
            sent = {job: at for job, at in sent.items() if at > recently}
            for job in _due().order_by("due", "pk").values_list("pk", "due"):
                if job not in sent:
                    send(job[0])
                    sent[job] = time.monotonic()
        except Exception as error:  # The database or the broker is away, and may come back.
            log.warning("Jobs are waiting: %s", error)
            pause = 3
        time.sleep(pause)


def run_job(job_id: int) -> None:
    """Runs the job, unless it is finished or somebody else is running it."""
    close_old_connections()
    with writing():
        taken = _due().filter(pk=job_id)
        if not taken.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, due=_lease_end()):
            return
        job = Job.objects.select_related("study").get(pk=job_id)

    log.info("Job %s (%s) starts, attempt %s", job.pk, job.kind, job.attempts)
    try:
        with _Heartbeat(job) as feedback:
            error = _attempt(job, feedback)
    except _GaveWay:
        _update(job, state=Job.State.QUEUED, attempts=0, due=timezone.now())
        return
    log.info("Job %s (%s) %s", job.pk, job.kind, "ends with an error" if error else "is done")
    if error:
        _update(job, state=Job.State.FAILED, error=error, notes=feedback.notes)
    else:
        _update(job, state=Job.State.DONE, upload=b"", notes=feedback.notes)


def _attempt(job: Job, feedback: Feedback) -> str:
    if job.attempts > MAX_ATTEMPTS:
        return f"The job was interrupted {MAX_ATTEMPTS} times. The machine may lack memory for it."
    try:
        work_for(job.kind)(job, feedback)
    except InputError as error:
        return str(error)
    except Exception as error:
        log.exception("Job %s (%s) failed", job.pk, job.kind)
        return f"An unexpected {type(error).__name__}. The server's log has the details."
    return ""


class _Heartbeat(Feedback):
    """Renews the lease and saves the progress from a thread, whatever the work is doing."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._latest: dict[str, Any] = {}
        self._began = time.monotonic()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def progress(self, step: str, done: int, total: int) -> None:
        self._latest = {"step": step, "done": done, "total": total}

    def give_way(self) -> None:
        if time.monotonic() - self._began > TURN_SECONDS and _due().exists():
            raise _GaveWay

    def __enter__(self) -> Feedback:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._stopped.wait(HEARTBEAT_SECONDS):
            try:
                _update(self._job, due=_lease_end(), **self._latest)
            except DatabaseError:
                connection.close()
        connection.close()


def _update(job: Job, **values: Any) -> None:
    """Writes only while this attempt is the latest, so a runner that stalled overwrites nothing."""
    # A heartbeat is one statement, outside the writers' queue. In a transaction its thread would
    # keep SQLite's lock while it waited for the work's thread to let Python run it.
    with writing() if "state" in values else nullcontext():
        Job.objects.filter(pk=job.pk, attempts=job.attempts).update(**values)


def _due() -> QuerySet[Job]:
    return Job.objects.filter(state__in=ACTIVE, due__lte=timezone.now())


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
