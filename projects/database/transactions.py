"""Transactions and named locks that behave alike on SQLite and PostgreSQL."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connections, transaction
from django.db.models import QuerySet

from projects.database.locks import FairLock, file_lock
from projects.database.outages import LockLost

# Rows in one transaction of a long write, so that annotators never wait long.
CHUNK = 500

_held = threading.local()


@cache
def _writers() -> FairLock:
    return FairLock(settings.HOME / "locks" / "writers")


def sqlite_write_lock() -> AbstractContextManager[None]:
    """Holds back SQLite's other writers. Use it directly for work that cannot be a transaction."""
    return _writers().turn()


@contextmanager
def write_transaction() -> Iterator[None]:
    """On SQLite, writers queue for a fair lock, because its own busy timeout can starve one."""
    database = connections["default"]
    queued = database.vendor == "sqlite" and not database.in_atomic_block
    with sqlite_write_lock() if queued else nullcontext(), transaction.atomic():
        # Django reconnects in silence, and somebody else may have taken the lock since.
        if getattr(_held, "connection", None) not in (None, database.connection):
            raise LockLost("the connection was lost, and with it a lock")
        yield


def delete_in_chunks(rows: QuerySet[Any]) -> None:
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        with write_transaction():
            rows.filter(pk__in=ids[start : start + CHUNK]).only("pk").delete()


@contextmanager
def read_transaction() -> Iterator[None]:
    """Reads a consistent snapshot of the database, without blocking writers."""
    database: Any = connections["default"]
    if database.in_atomic_block:
        yield
    elif database.vendor == "sqlite":
        database.ensure_connection()
        mode, database.transaction_mode = database.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = mode
    else:
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


@contextmanager
def named_lock(name: str) -> Iterator[None]:
    """A lock across processes, for work that spans several transactions. It is re-entrant."""
    names: set[str] = _held.__dict__.setdefault("names", set())
    if name in names:
        yield
        return
    with _lock(zlib.crc32(name.encode())):
        names.add(name)
        try:
            yield
        finally:
            names.remove(name)


def _lock(number: int) -> AbstractContextManager[None]:
    if connections["default"].vendor == "sqlite":
        return file_lock(settings.HOME / "locks" / f"{number:08x}")
    return _advisory_lock(number)


@contextmanager
def _advisory_lock(number: int) -> Iterator[None]:
    """If the connection is lost meanwhile, the next write raises, or else the unlocking does."""
    database, outer = connections["default"], getattr(_held, "connection", None)
    with database.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [number])
        _held.connection = outer or database.connection
        try:
            yield
        finally:
            _held.connection = outer
            cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
