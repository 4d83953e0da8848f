"""Reads a query's columns into Arrow, without a Python object for each cell.

The database joins each column's values into one text, and Arrow splits and parses that. This is
many times as fast as the ORM's rows.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import connection
from django.db.models import Aggregate, QuerySet, TextField
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray
from pydantic_core import to_json

from manyvoices.stats.arrays import Ints
from manyvoices.stats.categorical import Categorical

INTEGER, SMALL, FLOAT = pa.int64(), pa.int32(), pa.float64()
BOOLEAN, TIME = pa.bool_(), pa.timestamp("us")
# For JSON, and for a field with fixed choices. A text that users wrote could hold the separator.
CODE = pa.dictionary(pa.int32(), pa.large_string())
# One query reads at most this many rows, which bounds the length of its texts.
ROWS = 25_000
# JSON escapes every control character.
_SEPARATOR = "\x1f"
# Selects the numbers in a JSON array.
_NUMBERS = {
    "sqlite": "SELECT value FROM json_each(%s)",
    "postgresql": "SELECT unnest(translate(%s, '[]', '{}')::bigint[])",
}


class _Joined(Aggregate):
    """A column's values as one text, in which a null is empty."""

    output_field = TextField()

    def __init__(self, column: str, kind: pa.DataType) -> None:
        super().__init__(column)
        self._kind = kind

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        value = "%(expressions)s"
        if self._kind == FLOAT:  # SQLite would otherwise round it to 15 digits.
            value = f"NULLIF(QUOTE({value}), 'NULL')"
        template = f"GROUP_CONCAT(COALESCE({value}, ''), '{_SEPARATOR}')"
        return self.as_sql(compiler, connection, template=template, **context)

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        value = "%(expressions)s AT TIME ZONE 'UTC'" if self._kind == TIME else "%(expressions)s"
        template = f"STRING_AGG(COALESCE(({value})::text, ''), '{_SEPARATOR}')"
        return self.as_sql(compiler, connection, template=template, **context)


def read_columns(
    rows: QuerySet[Any], annotations: Mapping[str, Any] | None = None, **kinds: pa.DataType
) -> pa.Table:
    """Returns `pk` and the named fields, ordered by `pk`. Call it in `read_transaction()`."""
    kinds = {"pk": INTEGER, **kinds}
    joined = {f"all_{name}": _Joined(name, kind) for name, kind in kinds.items()}
    chunks = [pa.schema(kinds).empty_table()]
    for some in _in_chunks(rows):
        texts = some.annotate(**annotations or {}).aggregate(**joined)
        columns = {name: _parsed(texts[f"all_{name}"], kind) for name, kind in kinds.items()}
        chunks.append(pa.table(columns).sort_by("pk"))
    return pa.concat_tables(chunks)


def _in_chunks(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Names each chunk's rows by their keys, so that no planner can search for them again."""
    if not (text := rows.aggregate(keys=_Joined("pk", INTEGER))["keys"]):
        return
    keys = np.sort(_parsed(text, INTEGER).to_numpy())
    for start in range(0, len(keys), ROWS):
        some = to_json(keys[start : start + ROWS].tolist()).decode()
        yield rows.model.objects.filter(pk__in=RawSQL(_NUMBERS[connection.vendor], [some]))


def _parsed(text: str, kind: pa.DataType) -> pa.Array:
    cells = pc.split_pattern(pa.array([text], pa.large_string()), _SEPARATOR).flatten()
    if kind == CODE:
        return cells.dictionary_encode()
    if (is_null := pc.equal(cells, "")).true_count:
        cells = pc.if_else(is_null, None, cells)
    return cells.cast(kind)


@contextmanager
def memory_returned() -> Iterator[None]:
    """Arrow keeps freed memory for itself, where the statistics that follow cannot use it."""
    yield
    pa.default_memory_pool().release_unused()


def places_among(column: pa.ChunkedArray, keys: Sequence[int] | NDArray[np.int64]) -> Ints:
    """Each row's place among the keys, or -1 if it is null or not among them."""
    places: Ints = pc.index_in(column, pa.array(keys, INTEGER)).fill_null(-1).to_numpy()
    return places


def code_column(column: pa.ChunkedArray) -> Categorical[str]:
    encoded = column.combine_chunks()
    return Categorical(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def json_column(column: pa.ChunkedArray) -> Categorical[Any]:
    """Parses each distinct text once. A null becomes None."""
    encoded, values = column.combine_chunks(), []
    for start in range(0, len(encoded.dictionary), ROWS):
        values += parse_all(encoded.dictionary[start : start + ROWS].to_pylist())
    return Categorical(values, encoded.indices.to_numpy())


def parse_all(texts: Sequence[str]) -> list[Any]:
    """Parses JSON texts in one call, which is faster and lets their objects share their keys."""
    values: list[Any] = json.loads(f"[{','.join([text or 'null' for text in texts])}]")
    return values
