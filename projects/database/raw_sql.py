"""Runs raw SQL on Django's connection, and covers the differences between the two dialects.

Statements go straight to the driver. Django's cursor wrappers cost as much as the statements
themselves, and on SQLite that time is spent holding the write lock.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain
from typing import Any

from django.db import connections


def run(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    database = _connected()
    with database.wrap_database_errors:
        if _postgresql():
            database.statements.hand_over()
        cursor = database.connection.execute(sql if _postgresql() else _qmark(sql), values)
        return cursor.fetchall() if cursor.description else []


def run_prepared(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    """Like `run`, for a short statement that is run often. Its text must hold no values.

    It needs an index for each table, and PostgreSQL keeps to that index's order. There, a write
    without RETURNING is sent with the transaction's next statement, which then raises its errors.
    """
    if not _postgresql():
        return run(sql, values)
    database = _connected()
    with database.wrap_database_errors:
        rows: list[tuple[Any, ...]] = database.statements.run(sql, values)
    return rows


def is_pooled() -> bool:
    """Whether PostgreSQL is reached through a pooler."""
    return bool(_connected().is_pooled)


def insert(table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
    """Inserts rows far faster than `bulk_create`. SQLite takes up to 32,766 values at once."""
    database = _connected()
    with database.wrap_database_errors:
        if _postgresql():
            database.statements.hand_over()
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


def _connected() -> Any:
    database = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    return database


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
