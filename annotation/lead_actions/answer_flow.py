"""Makes items of an earlier stage's answers as they arrive, for a form that asks for that.

The dispatcher of jobs looks for new answers every few seconds, so an annotator's request does
nothing for it.
"""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from annotation.lead_actions.advance_stage import advance, source_fingerprint
from annotation.models import Judgement, Stage
from manyvoices.progress import ProgressReporter
from projects.database.transactions import write_transaction
from projects.jobs.queue import enqueue
from projects.models import Job, Study

JOB = "flow"
# A job holds the study's lock, so the next one waits this many times as long as it took.
REST = 4
# After a failure, the same answers and settings are not tried again for this long.
RETRY_AFTER = timedelta(minutes=10)


def queue_jobs() -> None:
    stages = Stage.objects.filter(
        study__state=Study.State.ACTIVE, current_protocol__settings__has_key="as_they_arrive"
    )
    for stage in stages.select_related("study", "source", "current_protocol"):
        if stage.source and _may_draw(stage):
            _queue(stage, source_fingerprint(stage, stage.source))


def draw(stage: Stage, feedback: ProgressReporter) -> None:
    """Opens a draft, but leaves a paused stage paused."""
    if _may_draw(stage):
        advance(stage, feedback, reopen=False)


def _may_draw(stage: Stage) -> bool:
    if not (stage.source and stage.flows) or stage.state == Stage.State.CLOSED:
        return False
    counted = stage.source.round.judgements.filter(status=Judgement.Status.COUNTED)
    return stage.state != Stage.State.DRAFT or counted.exists()


def _queue(stage: Stage, fingerprint: str) -> None:
    if fingerprint == stage.drawn_mark:
        return
    earlier = stage.study.jobs.filter(kind=JOB, arguments__stage=stage.key)
    if (last := earlier.order_by("pk").last()) and not _has_rested(last, fingerprint):
        return
    with write_transaction():
        if last:
            earlier.filter(pk__lte=last.pk).delete()
        title = f"Adding new answers to “{stage.title}”"
        enqueue(stage.study, JOB, title, stage=stage.key, source=fingerprint)


def _has_rested(job: Job, fingerprint: str) -> bool:
    if job.active:
        return False
    if job.state == Job.State.FAILED and job.arguments["source"] == fingerprint:
        return timezone.now() > job.created + RETRY_AFTER
    # A job's lease is renewed until it ends.
    ended = job.due - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    return timezone.now() > ended + REST * (ended - job.created)
