"""A column whose rows point at shared values, so that work on a value is done only once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from manyvoices.stats.arrays import Indices, Ints

T = TypeVar("T", covariant=True)
H = TypeVar("H", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Categorical(Generic[T]):
    """Row n is `values[index[n]]`. Some values may be unused."""

    values: Sequence[T]
    index: Ints

    @staticmethod
    def of(rows: Iterable[H]) -> "Categorical[H]":
        """Equal rows share a value. The values are in the order in which they first appear."""
        numbers: dict[H, int] = {}
        index = np.fromiter((numbers.setdefault(row, len(numbers)) for row in rows), np.int32)
        return Categorical(list(numbers), index)

    def __len__(self) -> int:
        return len(self.index)

    def tolist(self) -> list[T]:
        rows: list[T] = np.fromiter(self.values, object, len(self.values))[self.index].tolist()
        return rows

    def take(self, rows: NDArray[Any]) -> "Categorical[T]":
        """The rows with these numbers, or those that a mask marks."""
        return Categorical(self.values, self.index[rows])

    def map(self, function: Callable[[T], H]) -> "Categorical[H]":
        """Calls the function once for each value. Equal results become one value."""
        return Categorical.of(map(function, self.values)).take(self.index)

    def where(self, test: Callable[[T], object]) -> NDArray[np.bool_]:
        """Marks the rows whose value passes the test."""
        return np.fromiter(map(test, self.values), bool, len(self.values))[self.index]

    def codes_apart(self, rows: NDArray[np.bool_]) -> Ints:
        """The index, in which each of the marked rows has a new number of its own."""
        return np.where(rows, len(self.values) + rows.cumsum(), self.index).astype(np.int32)

    def used(self) -> "Categorical[T]":
        """Keeps only the values that some row has, in the order in which they first appear."""
        first = np.full(len(self.values), len(self))
        np.minimum.at(first, self.index, np.arange(len(self)))
        return self._with_values(self.index[np.sort(first[first < len(self)])].tolist())

    def sorted(self) -> "Categorical[T]":
        """Keeps only the values that some row has, in rising order."""
        values: Sequence[Any] = self.values
        used = np.flatnonzero(np.bincount(self.index)).tolist()
        return self._with_values(sorted(used, key=values.__getitem__))

    def _with_values(self, kept: list[int]) -> "Categorical[T]":
        renumbered = np.zeros(len(self.values), np.int32)
        renumbered[kept] = np.arange(len(kept))
        return Categorical([self.values[n] for n in kept], renumbered[self.index])


def stable_order(*columns: NDArray[Any]) -> Indices:
    """The order that sorts rows by the first column, then by the next, and keeps ties in place.

    The columns hold integers from 0 to 2³¹. Sorting each with the row's number in its low bits is
    several times as fast as `np.lexsort`.
    """
    order = numbers = np.arange(len(columns[0]))
    for column in reversed(columns):
        keys = column[order].astype(np.int64) << 32 | numbers
        keys.sort()
        order = order[keys & 0xFFFFFFFF]
    return order


def distinct_rows(*columns: NDArray[Any]) -> tuple[Indices, Ints]:
    """The first row of each distinct combination, in sorted order, and each row's combination."""
    order = stable_order(*columns)
    is_first = np.arange(len(order)) == 0
    for column in (each[order] for each in columns):
        is_first[1:] |= column[1:] != column[:-1]
    combination = np.empty(len(order), np.int32)
    combination[order] = np.cumsum(is_first) - 1
    return order[is_first], combination


def ranked(numbers: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct numbers in rising order, and each row's place among them."""
    distinct = np.unique(numbers)
    # A search is much the faster while the distinct numbers fit in the processor's cache.
    if len(distinct) <= 10_000:
        return distinct, np.searchsorted(distinct, numbers).astype(np.int32)
    return distinct, np.unique(numbers, return_inverse=True)[1].astype(np.int32)


def places_in_runs(sizes: NDArray[Any]) -> Indices:
    """Counts from 0 within each of several runs: sizes of 2 and 3 give 0, 1, 0, 1, 2."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes))
