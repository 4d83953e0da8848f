"""Sends jobs through Celery. The job itself is in the database, so a lost message loses nothing."""

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

from projects.database.transactions import write_transaction
from projects.jobs.runner import start_job
from projects.models import Job

NO_BROKER = "Redis is not answering. Waiting to start"

app = Celery("manyvoices", broker=settings.REDIS_URL)
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={
        # With emulation on, a worker whose acknowledgement is lost never takes another message.
        "ack_emulation": False,
        # Without these, a client would wait for ever for a Redis whose machine has gone.
        "socket_connect_timeout": 10,
        "socket_timeout": 30,
        "socket_keepalive": True,
    },
    task_default_queue="manyvoices",
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
_task = app.task(name="manyvoices.run_job")(start_job)


def send(job_id: int) -> None:
    """The lead's page shows a job's step, so that is where a missing broker is reported."""
    try:
        _task.apply_async([job_id], retry=False)
    except OperationalError:
        with write_transaction():
            Job.objects.filter(state=Job.State.QUEUED).exclude(step=NO_BROKER).update(
                step=NO_BROKER
            )
        raise
    with write_transaction():
        Job.objects.filter(pk=job_id, step=NO_BROKER).update(step="")


def work(concurrency: int) -> None:
    # Threads work on every platform, and leave no orphans when the worker is killed.
    pool = ["--pool=threads", f"--concurrency={concurrency}"]
    # Workers need not talk to each other, and without that they reconnect faster.
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["worker", *pool, *alone])
