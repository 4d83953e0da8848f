"""Splits the writing and deleting of large rows into transactions, so that nobody waits long."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Length

from projects.database.transactions import CHUNK, write_transaction

T = TypeVar("T")
# One transaction writes or deletes about this much at most.
PIECE_BYTES = 500_000


def batches(sized_rows: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Takes rows with their sizes, and groups as many as one transaction should have."""
    batch, total = list[T](), 0
    for row, size in sized_rows:
        if batch and (total + size > PIECE_BYTES or len(batch) == CHUNK):
            yield batch
            batch, total = [], 0
        batch.append(row)
        total += size
    if batch:
        yield batch


def delete_by_size(rows: QuerySet[Any], large_field: str) -> None:
    sizes = list(rows.values_list("pk", Length(Cast(large_field, TextField()))))
    for ids in batches(sizes):
        with write_transaction():
            rows.model.objects.filter(pk__in=ids).only("pk").delete()
