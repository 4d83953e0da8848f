"""Lets a job wait for the network without holding up other jobs."""

import threading
from concurrent import futures
from pathlib import Path

from manyvoices.text.downloads import Download

# A download that ends this soon, as one does with no network, is not worth starting the job again.
PATIENCE_SECONDS = 0.5

_lock = threading.Lock()
# The latest attempt at each download, and the attempts that each unfinished job has asked for.
_latest: dict[Download, futures.Future[Path]] = {}
_of_job: dict[int, dict[Download, futures.Future[Path]]] = {}


class Postponed(BaseException):
    """Sends a job back to the queue, and frees its locks. The message says what it waits for.

    It is a BaseException, so that the job's code cannot swallow it.
    """


def download_for(job_id: int, download: Download) -> Path:
    """Downloads in a thread, which jobs share. The job's next attempt gets the file or the error.

    The job does not simply wait, because it may hold its study's lock.
    """
    with _lock:
        own = _of_job.setdefault(job_id, {})
        if download not in own:
            if download not in _latest or _latest[download].done():
                _latest[download] = _start(download)
            own[download] = _latest[download]
    if not futures.wait([own[download]], PATIENCE_SECONDS).done:
        raise Postponed(f"Waiting for {download.model} to download from huggingface.co")
    return own[download].result()


def awaits_download(job_id: int) -> bool:
    with _lock:
        return not all(attempt.done() for attempt in _of_job.get(job_id, {}).values())


def forget_downloads(job_id: int) -> None:
    with _lock:
        _of_job.pop(job_id, None)


def _start(download: Download) -> futures.Future[Path]:
    """An executor's thread would keep the process from ending until the download had."""
    attempt = futures.Future[Path]()

    def run() -> None:
        try:
            attempt.set_result(download.run())
        except Exception as error:
            attempt.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return attempt
