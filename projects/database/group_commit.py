"""Group commit for SQLite: short writes that are waiting share one transaction and one sync.

One thread in each process does the writes, each under a savepoint of its own. A caller gets its
result only after the commit, so whatever it goes on to acknowledge is on disk.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

from django.db import connections, transaction

from projects.database.transactions import write_transaction

T = TypeVar("T")
WriteQueue = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]

MAX_BATCH = 32


def run_in_group_commit(work: Callable[[], T]) -> T:
    """Runs `work` atomically. It may run in another thread, so it must only use the database."""
    database = connections["default"]
    if database.vendor != "sqlite" or database.in_atomic_block:
        with write_transaction():
            return work()
    result: Future[T] = Future()
    _write_queue(os.getpid()).put((work, result))
    return result.result()


@cache
def _write_queue(process: int) -> WriteQueue:
    """Starts the writer thread, once for each process id, as a forked child inherits no thread."""
    waiting: WriteQueue = SimpleQueue()
    threading.Thread(target=_write_forever, args=[waiting], daemon=True).start()
    return waiting


def _write_forever(waiting: WriteQueue) -> NoReturn:
    while True:
        batch, replies = [waiting.get()], []
        try:
            with write_transaction():
                for work, result in batch:
                    replies.append(_attempt(work, result))
                    if len(batch) < MAX_BATCH and not waiting.empty():
                        batch.append(waiting.get())
        except Exception as error:
            connections.close_all()
            replies = [partial(result.set_exception, error) for _, result in batch]
        for reply in replies:
            reply()


def _attempt(work: Callable[[], T], result: Future[T]) -> Callable[[], None]:
    try:
        with transaction.atomic():
            return partial(result.set_result, work())
    except Exception as error:
        # A full disk can roll back the whole transaction, and with it the others' writes.
        if transaction.get_rollback():
            raise
        return partial(result.set_exception, error)
