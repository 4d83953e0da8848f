"""The values that annotators gave for one variable, as the arrays that the statistics take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.categorical import Categorical, distinct_rows, stable_order
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.scales import MOST_POINTS, scale_points

ORDERED = ("ordinal", "interval", "ratio")
# With more labels than this, nothing is worked out label by label.
MOST_LABELS = 50
# Up to this many columns, a dense matrix is quicker to make than a sparse one, and no larger.
_MOST_DENSE = 10
# Up to this many possible cells for each entry, marking the filled ones is quicker than sorting.
_MOST_CELLS_AN_ENTRY = 4


class Mark(NamedTuple):
    """A marked span. One person's value for a text is a set of these."""

    item: str
    start: int
    end: int
    label: str
    text: str


@dataclass(frozen=True)
class Codes:
    """Parallel arrays with an entry for each value given, sorted by unit and then annotator.

    A unit is what gets a value: an item, or a part of one. Intervals resample whole items.
    """

    level: str
    unit: Ints
    annotator: Ints
    value: Ints
    # What `value` indexes: rising numbers, texts, or frozen sets of texts. Some may be unused.
    values: Any
    annotators: Sequence[str]
    items: Sequence[str]
    # For each unit, its item and which part of it.
    item_of: Ints
    parts: Sequence[str]
    time: Floats | None = None

    @cached_property
    def counts(self) -> Any:
        """A sparse matrix of units × values."""
        shape = (len(self.item_of), len(self.values))
        # The entries are already in the order of the matrix's rows.
        starts = np.concatenate([[0], self.sizes.cumsum()]).astype(np.int32)
        counts = sparse.csr_array((np.ones(len(self.unit)), self.value.copy(), starts), shape)
        counts.sum_duplicates()
        return counts

    @cached_property
    def cell(self) -> Ints:
        """Each entry's place in `counts.data`."""
        keys = self.unit.astype(np.int64) * len(self.values) + self.value
        if (size := len(self.item_of) * len(self.values)) > _MOST_CELLS_AN_ENTRY * len(keys):
            return distinct_rows(self.unit, self.value)[1]
        is_filled = np.zeros(size, bool)
        is_filled[keys] = True
        return np.asarray((np.cumsum(is_filled, dtype=np.int32) - 1)[keys])

    def counts_of(self, some: NDArray[np.bool_]) -> Any:
        """`counts` of the marked entries. It has the same cells, so some of them hold 0."""
        counts = self.counts
        data = np.bincount(self.cell[some], minlength=counts.nnz).astype(float)
        return sparse.csr_array((data, counts.indices, counts.indptr), counts.shape)

    @property
    def shares(self) -> Any:
        """`counts`, with each unit's divided by their sum."""
        counts = self.counts
        shares = counts.data / np.repeat(self.sizes, np.diff(counts.indptr))
        return sparse.csr_array((shares, counts.indices, counts.indptr), counts.shape)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.unit, minlength=len(self.item_of)).astype(float)

    @property
    def ordered(self) -> bool:
        return self.level in ORDERED

    @property
    def of_marks(self) -> bool:
        return self.level == "set" and bool(self.labels) and isinstance(self.labels[0], Mark)

    @cached_property
    def is_scale(self) -> bool:
        points = scale_points(self.values) if self.ordered else None
        return points is not None and len(points) == len(self.values)

    def on_scale(self, ends: tuple[float, float] | None = None) -> Self:
        """Adds the scale's unused points, if the values lie on one."""
        if not self.ordered or not 0 < len(self.values) <= MOST_POINTS:
            return self
        if (points := scale_points(np.union1d(self.values, ends or ()))) is None:
            return self
        renumbered = np.searchsorted(points, self.values).astype(np.int32)
        return replace(self, values=points, value=renumbered[self.value])

    @cached_property
    def is_repeat(self) -> NDArray[np.bool_]:
        """Whether the entry's annotator has given an earlier value for the same unit."""
        same = (np.diff(self.unit) == 0) & (np.diff(self.annotator) == 0)
        return np.concatenate([[False], same])[: len(self.unit)]

    def only(self, keep: NDArray[np.bool_]) -> Self:
        if keep.all():
            return self
        time = None if self.time is None else self.time[keep]
        unit, annotator, value = self.unit[keep], self.annotator[keep], self.value[keep]
        return replace(self, unit=unit, annotator=annotator, value=value, time=time)

    @property
    def pairable(self) -> "Codes":
        """The codes without the units that have only one value."""
        return self._without_singles or self

    @cached_property
    def _without_singles(self) -> "Codes | None":
        """None if there are none. Codes that referred to themselves would not be freed at once."""
        return self.only(self.sizes[self.unit] > 1) if (self.sizes == 1).any() else None

    @property
    def least_agreement(self) -> float:
        """The floor of alpha and Fleiss's kappa, as three people cannot all be opposites."""
        return float(-1 / (self.sizes[self.sizes > 1].min() - 1))

    @cached_property
    def n(self) -> int:
        """The number of items that have a value."""
        return int(np.count_nonzero(np.bincount(self.item_of[self.sizes > 0])))

    @cached_property
    def unlike_pairs(self) -> Floats:
        """For each unit, the ordered pairs of its values that differ."""
        return np.asarray(self.sizes**2 - self.counts.power(2) @ np.ones(len(self.values)))

    def by_item(self, *columns: Any) -> Any:
        """Sums vectors and sparse matrices over each item's units, side by side."""
        if sum(x.shape[1] for x in columns if sparse.issparse(x)) <= _MOST_DENSE:
            joined = np.vstack([x.toarray().T if sparse.issparse(x) else x for x in columns]).T
        else:
            blocks = [x if sparse.issparse(x) else sparse.csr_array(x[:, None]) for x in columns]
            joined = sparse.hstack(blocks, format="csr")
        if len(self.item_of) == len(self.items):
            return joined
        units = np.arange(len(self.item_of))
        shape = (len(self.items), len(units))
        return sparse.csr_array((np.ones(len(units)), (self.item_of, units)), shape) @ joined

    def influences(
        self, effect: Floats, weight: Floats | None = None, errs_wide: bool = False
    ) -> Influences:
        """Labels each entry's effect on a statistic with its item and annotator."""
        return Influences(self.item_of[self.unit], self.annotator, effect, weight, errs_wide)

    @cached_property
    def labels(self) -> list[Any]:
        """The members of the sets at the set level, and otherwise the values themselves."""
        return sorted(set().union(*self.values)) if self.level == "set" else self.values

    @cached_property
    def incidence(self) -> Any:
        """A sparse matrix of values × labels."""
        if self.level != "set":
            return sparse.eye_array(len(self.values), format="csr")
        number = {label: n for n, label in enumerate(self.labels)}
        cells = [(row, number[x]) for row, value in enumerate(self.values) for x in value]
        rows, columns = np.array(cells, dtype=int).reshape(-1, 2).T
        return sparse.csr_array(
            (np.ones(len(cells)), (rows, columns)), (len(self.values), len(number))
        )

    def profiles(self) -> Floats | None:
        """Returns each value as a vector that can be averaged: its number, or a 1 per label."""
        if self.ordered:
            return np.asarray(self.values, dtype=float)[:, None]
        few = len(self.labels) <= MOST_LABELS and not self.of_marks
        return self.incidence.toarray() if few else None

    def pairs(self, most: int = 3_000_000) -> tuple[Ints, Ints]:
        """Returns the indices of all pairs of entries within a unit, or of about `most` of them."""
        total = (self.sizes * (self.sizes - 1) / 2).sum()
        share = min(most / max(total, 1), 1)
        kept = np.flatnonzero(np.random.default_rng(0).random(len(self.unit)) < share**0.5)
        kept = kept.astype(np.int32)
        unit, places = self.unit[kept], np.arange(len(kept), dtype=np.int32)
        later = np.bincount(unit).cumsum()[unit] - places - 1
        second = np.repeat((places + 1 - (later.cumsum() - later)).astype(np.int32), later)
        second += np.arange(len(second), dtype=np.int32)
        return np.repeat(kept, later), kept[second]


def codes_of(
    level: str,
    item: Categorical[str],
    annotator: Categorical[str],
    value: Categorical[Any],
    part: Categorical[str] | None = None,
    time: Floats | None = None,
    declared: Iterable[Any] = (),
) -> Codes:
    """Takes columns with a row for each value given. Their order only decides which are repeats.

    `declared` values come first, in their order, whether or not anybody gave them.
    """
    item, annotator = item.sorted(), annotator.sorted()
    if part is None or not any(part.values):
        unit, item_of = item.index, np.arange(len(item.values), dtype=np.int32)
        parts = [""] * len(item_of)
    else:
        firsts, unit = distinct_rows(item.index, part.sorted().index)
        item_of, parts = item.index[firsts], part.take(firsts).tolist()
    values, numbers = _numbered(level, value, list(declared))
    order = stable_order(unit, annotator.index)
    entries = unit[order], annotator.index[order], numbers[value.index[order]]
    # A time of 0 is unknown.
    time = np.where(time, time, np.nan)[order] if time is not None and time.any() else None
    return Codes(level, *entries, values, annotator.values, item.values, item_of, parts, time)


def _numbered(level: str, column: Categorical[Any], declared: list[Any]) -> tuple[Any, Ints]:
    """Returns `Codes.values`, and the place among them of each of the column's values."""
    is_used = np.bincount(column.index, minlength=len(column.values)) > 0
    if level in ORDERED:
        given = np.asarray(column.values, float)
        values = np.union1d(declared, given[is_used])
        return values, np.searchsorted(values, given).astype(np.int32)
    others = set(compress(column.values, is_used.tolist())).difference(declared)
    ordered = [*declared, *sorted(others, key=sorted if level == "set" else None)]
    number = {value: n for n, value in enumerate(ordered)}
    return list(number), np.array([number.get(value, 0) for value in column.values], np.int32)


class CodesBuilder:
    """Collects the rows for `codes_of` one by one."""

    def __init__(self, level: str) -> None:
        self.level = level
        self._rows: list[tuple[Any, ...]] = []

    def add(self, item: str, annotator: str, value: Any, part: str = "", time: float = 0) -> None:
        self._rows.append((item, annotator, value, part, time))

    def codes(self, declared: Iterable[Any] = ()) -> Codes:
        item, annotator, value, part = (Categorical.of(x[n] for x in self._rows) for n in range(4))
        time = np.array([row[4] for row in self._rows], float)
        return codes_of(self.level, item, annotator, value, part, time, declared)
