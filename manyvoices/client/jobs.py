"""Waits for the server's background jobs, and passes on what the server has to say."""

import inspect
import warnings
from collections.abc import Iterable

from manyvoices.client.connection import Connection, poll
from manyvoices.client.replies import Job
from manyvoices.errors import InputError, InputWarning

POLL_SECONDS = 2


class JobFailed(InputError):
    """A job ended with an error, which is the message."""


def show_notes(notes: Iterable[str]) -> None:
    """Each warning points at the user's own line, however deep in the client it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=level)


def finish(connection: Connection, job: Job, timeout: float | None) -> None:
    path = f"studies/{job.study}/jobs/{job.id}/"
    for latest in poll(lambda: connection.get(path, Job), timeout, POLL_SECONDS):
        if latest.state == "failed":
            raise JobFailed(latest.error)
        if latest.state == "done":
            return show_notes(latest.notes)
    raise TimeoutError(f"“{job.title}” did not finish in time. The server goes on with it.")
