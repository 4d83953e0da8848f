"""Celery carries only a job's id. The job's row is the record, so a lost message loses nothing."""

from celery import Celery
from django.conf import settings

from projects.jobs.runner import run_job

app = Celery("manyvoices", broker=settings.REDIS_URL)
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue="manyvoices",
    task_ignore_result=True,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
_task = app.task(name="manyvoices.run_job")(run_job)


def send(job_id: int) -> None:
    _task.apply_async([job_id], retry=False)
