"""Distances between values at each level of measurement (Krippendorff, 2004, chapter 11).

No distance ever holds a matrix of more than `MOST_EXACT` values squared.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes

MOST_EXACT = 1500
_BLOCK = 1_000_000


class Distance(ABC):
    def __init__(self, size: int) -> None:
        self.size = size

    @abstractmethod
    def between(self, a: Any, b: Any) -> Floats:
        """Returns the distances between two arrays of value indices, element by element."""

    def against(self, totals: Floats) -> Floats:
        """Returns each value's summed distance to the values counted in each column."""
        return np.asarray(self._matrix @ totals)

    def within(self, counts: Any) -> Floats:
        """Returns, for each cell of units × values, its summed distance to its unit's values."""
        widths = np.diff(counts.indptr)
        start, width = np.repeat(counts.indptr[:-1], widths), np.repeat(widths, widths)
        sums, cells = np.zeros(counts.nnz), np.arange(counts.nnz)
        for offset in range(widths.max(initial=0)):
            cells = cells[width[cells] > offset]
            for block in np.array_split(cells, 1 + len(cells) * 4 // _BLOCK):
                other = start[block] + offset
                apart = self.between(counts.indices[block], counts.indices[other])
                sums[block] += apart * counts.data[other]
        return sums

    @cached_property
    def _matrix(self) -> Floats:
        a, b = np.indices((self.size, self.size)).reshape(2, -1)
        return self.between(a, b).reshape(self.size, self.size)


def _per_cell(counts: Any, per_unit: Any) -> Any:
    return np.repeat(per_unit, np.diff(counts.indptr))


class Nominal(Distance):
    def between(self, a: Any, b: Any) -> Floats:
        return np.asarray(a != b, dtype=float)

    def against(self, totals: Floats) -> Floats:
        return np.asarray(totals.sum(axis=0) - totals)

    def within(self, counts: Any) -> Floats:
        return np.asarray(_per_cell(counts, counts.sum(axis=1)) - counts.data)


class Squared(Distance):
    def __init__(self, numbers: Floats) -> None:
        super().__init__(len(numbers))
        # Centred, so that the sums of squares below lose no digits.
        self._x = numbers - (np.median(numbers) if len(numbers) else 0)

    def between(self, a: Any, b: Any) -> Floats:
        return np.asarray((self._x[a] - self._x[b]) ** 2)

    def against(self, totals: Floats) -> Floats:
        x = self._x[:, None]
        sums = [(totals * x**power).sum(axis=0) for power in range(3)]
        return np.asarray(sums[0] * x**2 - 2 * x * sums[1] + sums[2])

    def within(self, counts: Any) -> Floats:
        sizes = counts.sum(axis=1)
        off = (
            self._x[counts.indices] - _per_cell(counts, counts @ self._x / np.maximum(sizes, 1))
        ) ** 2
        units = _per_cell(counts, np.arange(len(sizes)))
        squares = np.bincount(units, off * counts.data, len(sizes))
        return np.asarray(sizes[units] * off + squares[units])


class Absolute(Distance):
    def __init__(self, numbers: Floats) -> None:
        super().__init__(len(numbers))
        self._x = numbers

    def between(self, a: Any, b: Any) -> Floats:
        return np.asarray(abs(self._x[a] - self._x[b]))


class Ratio(Absolute):
    """((a - b) / (a + b))², for numbers that are not negative."""

    def between(self, a: Any, b: Any) -> Floats:
        total = self._x[a] + self._x[b]
        return np.asarray((super().between(a, b) / np.where(total > 0, total, 1)) ** 2)

    def against(self, totals: Floats) -> Floats:
        """Approximates the sums to five digits on a logarithmic grid if there are many values."""
        if self.size <= MOST_EXACT:
            return super().against(totals)
        zero = int(self._x[0] == 0)
        logs, [counts] = np.log(self._x[zero:]), totals.T
        grid = np.linspace(logs[0], logs[-1], MOST_EXACT)
        place = np.interp(logs, grid, np.arange(MOST_EXACT))
        below, beyond = place.astype(int), place % 1
        mass = np.bincount(below, counts[zero:] * (1 - beyond), MOST_EXACT + 1)
        mass += np.bincount(below + 1, counts[zero:] * beyond, MOST_EXACT + 1)
        sums = np.interp(logs, grid, np.tanh((grid[:, None] - grid) / 2) ** 2 @ mass[:-1])
        return np.concatenate([[mass.sum()][:zero], sums + counts[:zero].sum()])[:, None]


class Masi(Distance):
    """1 - Jaccard × (1, 2/3, 1/3 or 0 for equal, subset, overlap, disjoint) (Passonneau, 2006)."""

    def __init__(self, incidence: Any) -> None:
        super().__init__(incidence.shape[0])
        self._incidence, self._sizes = incidence, incidence.sum(axis=1)

    def between(self, a: Any, b: Any) -> Floats:
        shared = (self._incidence[a] * self._incidence[b]).sum(axis=1)
        return np.where(a == b, 0, 1 - self._likeness(shared, a, b))

    def against(self, totals: Floats) -> Floats:
        """Sets that share nothing are 1 apart, so only those that overlap are looked at."""
        near = np.where(self._sizes[:, None] == 0, totals, 0)
        step = max(_BLOCK // self.size, 1)
        for start in range(0, self.size, step):
            shared = (self._incidence[start : start + step] @ self._incidence.T).tocoo()
            shared.data = self._likeness(shared.data, shared.row + start, shared.col)
            near[start : start + step] += shared @ totals
        return np.asarray(totals.sum(axis=0) - near)

    def _likeness(self, shared: Any, a: Any, b: Any) -> Floats:
        first, second = self._sizes[a], self._sizes[b]
        weight = (1 + (shared == first) * 1 + (shared == second) * 1) / 3
        return np.asarray(shared / np.maximum(first + second - shared, 1) * weight)


class Overlap(Masi):
    """1 - Jaccard of the characters that two people marked with the same label.

    It is used to compare annotators and items. Alpha for spans is in `unitizing`.
    """

    def __init__(self, values: Any) -> None:
        places: dict[tuple[str, str, int], int] = {}
        rows = [
            {
                places.setdefault((x.item, x.label, n), len(places))
                for x in marks
                for n in range(x.start, x.end)
            }
            for marks in values
        ]
        columns, starts = [n for row in rows for n in row], np.cumsum([0, *map(len, rows)])
        super().__init__(sparse.csr_array((np.ones(len(columns)), columns, starts)))

    def _likeness(self, shared: Any, a: Any, b: Any) -> Floats:
        return np.asarray(shared / np.maximum(self._sizes[a] + self._sizes[b] - shared, 1))


def distance_for(codes: Codes) -> Distance:
    """The ordinal distance is the squared one between mid-ranks of the pairable values."""
    if codes.level == "ordinal":
        totals = np.bincount(codes.pairable.value, minlength=len(codes.values))
        return Squared(np.cumsum(totals) - totals / 2)
    if codes.level == "set":
        return Overlap(codes.values) if codes.of_marks else Masi(codes.incidence)
    if codes.ordered:
        return (Squared if codes.level == "interval" else Ratio)(codes.values)
    return Nominal(len(codes.values))


def disagreement(codes: Codes, distance: Distance) -> Floats:
    """Returns the mean distance between two values of each unit, or 0 if it has fewer."""
    counts, sizes = codes.counts, codes.sizes
    if isinstance(distance, Nominal):
        sums = codes.unlike_pairs
    else:
        units = _per_cell(counts, np.arange(len(sizes)))
        sums = np.asarray(
            np.bincount(units, distance.within(counts) * counts.data, len(sizes)), float
        )
    return np.asarray(sums / np.maximum(sizes * (sizes - 1), 1))


def dissent(codes: Codes, distance: Distance) -> Floats:
    """Returns each entry's mean distance to the rest of its unit. The codes must be pairable."""
    return np.asarray(_dissent_by_cell(codes, distance)[codes.cell])


def _dissent_by_cell(codes: Codes, distance: Distance) -> Floats:
    return np.asarray(distance.within(codes.counts) / (_per_cell(codes.counts, codes.sizes) - 1))


def distance_to_some(codes: Codes, distance: Distance, some: Any) -> Floats:
    """Returns each entry's summed distance to the entries of its unit that `some` marks."""
    return np.asarray(distance.within(codes.counts_of(some))[codes.cell])


def disagreement_without_each(codes: Codes, distance: Distance) -> Floats:
    """Returns, for each pairable entry, its unit's `disagreement` without that entry."""
    size, whole = (_per_cell(codes.counts, x) for x in (codes.sizes, disagreement(codes, distance)))
    pairs = whole * size - 2 * _dissent_by_cell(codes, distance)
    return np.asarray(np.where(size > 2, pairs / np.maximum(size - 2, 1), 0)[codes.cell])
