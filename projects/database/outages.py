"""Recognises errors that come from a passing outage of the database or disk, and not from a bug."""

import errno
import sqlite3
from enum import StrEnum

from django.db import OperationalError, connections

_DISK_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# SQLite reports an exceeded quota, or no space for its WAL index, as an I/O error.
_SQLITE_DISK = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN}
# A lost connection, a deadlock, too many clients, and a server that is stopping or starting.
_POSTGRESQL_UNAVAILABLE = ("08", "40", "53300", "57P")


class Outage(StrEnum):
    DATABASE = "The server's database is not answering"
    DISK = "The server's disk is full or cannot be written to"


class LockLost(OperationalError):
    """The connection to PostgreSQL was lost, which released the advisory locks that it held."""


def find_outage(error: BaseException | None) -> Outage | None:
    """Follows the chain of causes, because cleaning up after an outage raises errors of its own."""
    while error is not None:
        if outage := _outage(error):
            return outage
        error = error.__cause__ or error.__context__
    return None


def _outage(error: BaseException) -> Outage | None:
    if isinstance(error, OSError):
        # Python finds its temporary folder by writing to each candidate.
        full = error.errno in _DISK_FULL or "No usable temporary directory" in str(error)
        return Outage.DISK if full else None
    if isinstance(error, sqlite3.OperationalError):
        if (code := getattr(error, "sqlite_errorcode", 0) & 0xFF) == sqlite3.SQLITE_BUSY:
            return Outage.DATABASE
        return Outage.DISK if code in _SQLITE_DISK else None
    if isinstance(error, OperationalError) and hasattr(error.__cause__, "sqlstate"):
        # An error with no SQLSTATE means that no server answered.
        if (state := getattr(error.__cause__, "sqlstate", None) or "08") == "53100":
            return Outage.DISK
        return Outage.DATABASE if state.startswith(_POSTGRESQL_UNAVAILABLE) else None
    return Outage.DATABASE if isinstance(error, LockLost) else None


def drop_dead_connection() -> None:
    """Closes this thread's connection if PostgreSQL has hung up. It costs no round trip."""
    database = connections["default"]
    if database.vendor == "postgresql" and database.connection is not None:
        try:
            with database.wrap_database_errors:
                database.connection.pgconn.consume_input()  # Reads the server's last message.
                database.connection.pgconn.consume_input()  # Raises at the end of the stream.
        except OperationalError:
            database.close()
