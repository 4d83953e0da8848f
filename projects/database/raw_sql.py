"""Runs raw SQL on Django's connection, and covers the differences between the two dialects.

Statements go straight to the driver. Django's cursor wrappers cost as much as the statements
themselves, and on SQLite that time is spent holding the write lock.
"""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain
from typing import Any

from django.db import connections

PLAN_SECONDS = 10


def run(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    database = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        cursor = database.connection.execute(sql if _postgresql() else _qmark(sql), values)
        return cursor.fetchall() if cursor.description else []


def run_prepared(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    """Like `run`, but as a prepared statement on PostgreSQL, where planning is most of the cost."""
    if not _postgresql() or is_pooled():
        return run(sql, values)
    from psycopg import Cursor

    database = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    # Django turns this off. Its own cursors never prepare a statement, whatever the threshold.
    database.connection.prepare_threshold = 0
    # A plan made for a nearly empty table is slow once the table fills. Changing the statement's
    # text every few seconds makes PostgreSQL plan it again.
    sql = f"{sql} -- {time.monotonic() // PLAN_SECONDS}"
    with database.wrap_database_errors:
        cursor = Cursor(database.connection).execute(sql, values)
        return cursor.fetchall() if cursor.rownumber is not None else []


def is_pooled() -> bool:
    """Whether PostgreSQL is reached through a pooler."""
    database: Any = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    return bool(database.is_pooled)


def insert(table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
    """Inserts rows far faster than `bulk_create`. SQLite takes up to 32,766 values at once."""
    database = connections["default"]
    with database.wrap_database_errors:
        if _postgresql():
            with database.connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # All rows go in one statement, because each statement also updates sqlite_sequence.
            marks = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
            values = list(chain.from_iterable(rows))
            database.connection.execute(f"INSERT INTO {table} ({columns}) VALUES {marks}", values)


def timestamp(minutes_ahead: float = 0) -> datetime | str:
    """The present time, or a later one, in the form in which the ORM stores it."""
    then = datetime.now(UTC) + timedelta(minutes=minutes_ahead)
    return then if _postgresql() else str(then.replace(tzinfo=None))


def for_update(option: str = "") -> str:
    """The clause that locks selected rows. SQLite needs none, as it has one writer at a time."""
    return f"FOR NO KEY UPDATE {option}" if _postgresql() else ""


def prefer_index_order() -> str:
    """Extra columns for a SELECT, which make PostgreSQL claim tasks in the order of their index.

    With no statistics on a new round, PostgreSQL would sort all its tasks at every claim, so
    sorting is switched off for the transaction. JIT is too: a query that must sort would now look
    so costly that it would be compiled every time.
    """
    both = ", set_config('enable_sort', 'off', true), set_config('jit', 'off', true)"
    return both if _postgresql() else ""


@cache
def _postgresql() -> bool:
    return connections["default"].vendor == "postgresql"


@cache
def _qmark(sql: str) -> str:
    return sql.replace("%s", "?").replace("%%", "%")


def timestamp_as_text(column: str) -> str:
    """A column of times as `2026-01-31 12:00:00.123456` in UTC, which saves parsing them."""
    if _postgresql():
        return f"to_char({column} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')"
    return f"substr({column} || '.000000', 1, 26)"
