"""Removes what was erased from SQLite's own files.

Every connection overwrites what it deletes. Two kinds of copy outlive that: old pages in the
write-ahead log, and stale bytes in the unused parts of the database file. Emptying the log has to
wait for readers. Rebuilding the file makes writers wait, so a large one waits for a quiet moment.

A marker file for each step says that it is due, so a kill or a long reader only delays it. The
markers change only during a turn in the writers' queue.
"""

import logging
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from annotation.models import Enrolment, Lease
from projects import temporary_folders
from projects.database.disk import SQLITE_SYNC
from projects.database.transactions import sqlite_write_lock

log = logging.getLogger(__name__)

# A file up to this size is rebuilt at once, even while people work.
SMALL_BYTES = 32 * 2**20
# A larger one is rebuilt once nobody has arrived or been given a task for this long.
QUIET = timedelta(minutes=5)
# How long writers are held up at most by one attempt to empty the log.
BUSY_SECONDS = 0.05
# How long an erasure waits for readers before it leaves the rest to the server.
PATIENCE_SECONDS = 2
POLL_SECONDS = 1
PAUSE_AFTER_ERROR_SECONDS = 300
_REBUILD, _EMPTY_LOG = "rebuild-due", "checkpoint-due"
_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def schedule() -> None:
    """Marks both steps as due. Call it inside the transaction that erases."""
    if connection.vendor == "sqlite":
        _marker(_REBUILD).touch()
        _marker(_EMPTY_LOG).touch()


def is_due() -> bool:
    markers = map(_marker, (_REBUILD, _EMPTY_LOG))
    return connection.vendor == "sqlite" and any(marker.exists() for marker in markers)


def scrub(alone: bool = False) -> bool:
    """Runs the steps that are due, and returns False on an error. `alone` means nobody works."""
    try:
        temporary_folders.remove_abandoned()
        if is_due() and not connection.in_atomic_block:
            _scrub_database(alone)
    except (sqlite3.Error, DatabaseError, OSError) as error:
        log.warning("Erased data will be cleared from the disk later: %s", error)
        return False
    return True


def scrub_forever() -> NoReturn:
    while True:
        time.sleep(POLL_SECONDS if scrub() else PAUSE_AFTER_ERROR_SECONDS)


def _scrub_database(alone: bool) -> None:
    file = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as database:
        database.executescript(SQLITE_SYNC)
        # The log is copied back outside the writers' turn, and not as part of the commit.
        database.execute("PRAGMA wal_autocheckpoint = 0")
        [(size,)] = database.execute(_SIZE).fetchall()
        if _marker(_REBUILD).exists() and (alone or size <= SMALL_BYTES or _is_quiet()):
            _rebuild(database)
        if not _marker(_EMPTY_LOG).exists():
            return
        database.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _empty_log(database) and time.monotonic() < deadline:
            time.sleep(10 * BUSY_SECONDS)


def _rebuild(database: sqlite3.Connection) -> None:
    with sqlite_write_lock():
        if _marker(_REBUILD).exists():  # Another process may have come first.
            database.execute("VACUUM")
            _marker(_REBUILD).replace(_marker(_EMPTY_LOG))


def _empty_log(database: sqlite3.Connection) -> bool:
    database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    with sqlite_write_lock():
        [(busy, _, _)] = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        if not busy:
            _marker(_EMPTY_LOG).unlink(missing_ok=True)
    return not busy


def _is_quiet() -> bool:
    claimed = Lease.objects.order_by("pk").values_list("claimed", flat=True).last()
    arrived = Enrolment.objects.order_by("pk").values_list("created", flat=True).last()
    return all(moment < timezone.now() - QUIET for moment in (claimed, arrived) if moment)


def _marker(name: str) -> Path:
    return Path(settings.HOME, name)
