"""Locks between all the processes that use one PostgreSQL database.

A lock has to outlast many transactions, but behind a pooler only a transaction is sure of keeping
its session. So a thread's locks belong to one open transaction, on a connection of their own. It
reads and writes no table, so it holds up nobody else. If the process dies, the locks go with it.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from django.db import Error, connections

from projects.database.outages import LockLost

POLL_SECONDS = 0.05
# Hosted databases end transactions that are idle or long. The second limit is new in version 17.
_BEGIN = """BEGIN ISOLATION LEVEL READ COMMITTED; SELECT set_config(name, '0', true)
    FROM pg_settings WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"""


class _Held(threading.local):
    # The connection that holds this thread's locks, while it has any.
    database: Any = None


_held = _Held()


@contextmanager
def advisory_lock(number: int, patience: float) -> Iterator[None]:
    """Raises TimeoutError if somebody else still has the lock after `patience` seconds."""
    if _held.database:
        # Going back to a savepoint releases the locks that were taken since.
        with _lock(number, patience, "SAVEPOINT held", "ROLLBACK TO held; RELEASE held"):
            yield
        return
    with closing(connections.create_connection("default")) as _held.database:
        try:
            with _lock(number, patience, _BEGIN, "ROLLBACK"):
                yield
        finally:
            _held.database = None


def confirm_locks() -> None:
    """Raises LockLost if this thread's locks have gone, since somebody else may have them now."""
    if _held.database:
        try:
            _execute("SELECT 1")
        except Error as error:
            raise LockLost("the connection was lost, and with it a lock") from error


def lock_session() -> int | None:
    """The process id of the session that holds this thread's locks."""
    return _execute("SELECT pg_backend_pid()") if _held.database else None


@contextmanager
def _lock(number: int, patience: float, begin: str, release: str) -> Iterator[None]:
    deadline = time.monotonic() + patience
    # Waiting inside PostgreSQL would keep one of a pooler's few sessions from everybody else.
    while True:
        _execute(begin)
        if _execute(f"SELECT pg_try_advisory_xact_lock({number})"):
            break
        _execute(release)
        if time.monotonic() >= deadline:
            raise TimeoutError
        time.sleep(POLL_SECONDS)
    try:
        yield
        confirm_locks()
    finally:
        with suppress(Error):  # A connection that was lost holds no lock.
            _execute(release)


def _execute(sql: str) -> Any:
    """Returns the first value of the result, if there is one."""
    with _held.database.cursor() as cursor:
        cursor.execute(sql)
        row = cursor.fetchone() if cursor.description else None
    return row and row[0]
