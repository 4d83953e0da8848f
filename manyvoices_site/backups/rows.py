"""Streams a table's rows out and in, in one format for SQLite and PostgreSQL.

The ORM is bypassed, so that no value is changed by being parsed and written again. JSON, decimals
and times (in UTC) are the database's own text, and bytes are Base64.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import AutoField, Field, Model

from manyvoices_site.backups.archive import BLOCK
from manyvoices_site.backups.schema import sql_names


@dataclass(frozen=True)
class ColumnType:
    """How a column is copied: its type in COPY, each database's SQL, and its JSON conversions."""

    sent_as: str
    postgresql: str = "{}"
    sqlite: str = "{}"
    to_json: Callable[[Any], Any] | None = None
    from_json: Callable[[Any], Any] | None = None


_WHOLE, _TEXT = ColumnType("int8", "{}::int8"), ColumnType("text", "{}::text", "CAST({} AS TEXT)")
KINDS = {
    **dict.fromkeys(("AutoField", "BigAutoField", "IntegerField", "BigIntegerField"), _WHOLE),
    **dict.fromkeys((f"Positive{x}IntegerField" for x in ("", "Small", "Big")), _WHOLE),
    **dict.fromkeys(("CharField", "SlugField", "TextField", "JSONField", "DecimalField"), _TEXT),
    "BooleanField": ColumnType("bool"),
    "FloatField": ColumnType("float8"),
    "BinaryField": ColumnType(
        "bytea", to_json=lambda x: b64encode(x).decode(), from_json=b64decode
    ),
    # SQLite compares times as text, so they must be spelled as the ORM spells them.
    "DateTimeField": ColumnType(
        "timestamp", "{} AT TIME ZONE 'UTC'", "CAST({} AS TEXT)", to_json=str
    ),
}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def column_types(model: type[Model]) -> dict[str, ColumnType]:
    """The type of each column, by its name."""
    return {str(field.column): _kind(field) for field in model._meta.local_fields}


def _kind(field: "Field[Any, Any]") -> ColumnType:
    target = getattr(field, "target_field", None)
    return _kind(target) if target else KINDS[field.get_internal_type()]


def dump(model: type[Model]) -> Iterator[tuple[int, bytes]]:
    """Blocks of lines, each with its number of rows."""
    encoders = [
        (n, kind.to_json) for n, kind in enumerate(column_types(model).values()) if kind.to_json
    ]
    lines, size = [], 0
    for row in _selected(model):
        lines.append(line := _encode(_converted(list(row), encoders)))
        if (size := size + len(line)) >= BLOCK:
            yield len(lines), "\n".join([*lines, ""]).encode()
            lines, size = [], 0
    yield len(lines), "\n".join([*lines, ""]).encode()


def load(model: type[Model], columns: list[str], lines: Iterable[bytes]) -> int:
    """Returns the number of rows."""
    kinds = column_types(model)
    decoders = [
        (n, from_json) for n, name in enumerate(columns) if (from_json := kinds[name].from_json)
    ]
    into = f"{sql_names([model._meta.db_table])} ({sql_names(columns)})"

    def parsed(line: bytes) -> list[Any]:
        if not isinstance(row := json.loads(line.decode()), list) or len(row) != len(columns):
            raise ValueError("a row has other columns than its table")
        return _converted(row, decoders)

    with connection.wrap_database_errors:
        cursor = connection.connection.cursor()
        if connection.vendor == "sqlite":
            marks = ",".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", map(parsed, lines))
        else:
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for line in lines:
                    copy.write_row(parsed(line))
        return int(cursor.rowcount)


@contextmanager
def keys_checked_after(tables: list[str]) -> Iterator[None]:
    """Defers the checks of foreign keys, so that tables can be filled quickly and in any order."""
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints(tables)
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) "
            "FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
            [tables],
        )
        keys = cursor.fetchall()
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        cursor.execute(f"ANALYZE {sql_names(tables)}")
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def last_id(model: type[Model]) -> int:
    meta = model._meta
    if not isinstance(meta.pk, AutoField):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [meta.db_table])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(sql, [meta.db_table, meta.pk.column])
        return int(cursor.fetchone()[0] or 0)


def set_last_id(model: type[Model], last: int) -> None:
    """Restores the id sequence. Ids name folders and appear in URLs, so none may be used twice."""
    meta = model._meta
    if not isinstance(meta.pk, AutoField):
        return
    table, key = meta.db_table, str(meta.pk.column)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT MAX({sql_names([key])}) FROM {sql_names([table])}")
        if (last := max(last, cursor.fetchone()[0] or 0)) == 0:
            return
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, key, last])


def _selected(model: type[Model]) -> Iterator[tuple[Any, ...]]:
    kinds, meta = column_types(model), model._meta
    values = [getattr(x, connection.vendor).format(sql_names([name])) for name, x in kinds.items()]
    table = sql_names([meta.db_table])
    key = f"{table}.{sql_names([str(meta.pk.column)])}"
    select = f"SELECT {', '.join(values)} FROM {table} ORDER BY {key}"
    with connection.wrap_database_errors:
        cursor = connection.connection.cursor()
        if connection.vendor == "sqlite":
            yield from cursor.execute(select)
        else:
            with cursor.copy(f"COPY ({select}) TO STDOUT (FORMAT BINARY)") as copy:
                copy.set_types([kind.sent_as for kind in kinds.values()])
                yield from copy.rows()


def _converted(row: list[Any], changes: list[tuple[int, Callable[[Any], Any]]]) -> list[Any]:
    for number, change in changes:
        if row[number] is not None:
            row[number] = change(row[number])
    return row
