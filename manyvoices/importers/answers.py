"""The answers to one question as parallel columns, from a table or from a tool's export."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from manyvoices.importers.batch import ImportBatch
from manyvoices.importers.judgement_table import JudgementTable
from manyvoices.importers.label_meanings import CellConventions
from manyvoices.stats.arrays import Floats
from manyvoices.tables.label_sets import join_labels
from manyvoices.tables.table import Categories


@dataclass(frozen=True)
class Answers:
    """It has an entry for each cell of labels, even an empty one."""

    file: str
    question: str
    # The values of these two are sorted. An annotator who is not named is an empty text.
    item: Categories
    annotator: Categories
    # The cells as they stand.
    label: Categories
    # Seconds since 1970, or NaN.
    time: Floats | None
    # Makes a message of an entry's index and what is wrong with it.
    problem: Callable[[int, str], str]
    number: Callable[[str], float]
    conventions: CellConventions

    @classmethod
    def of_table(cls, judgements: JudgementTable, question: str) -> Self:
        table, height, names = judgements.table, len(judgements.table), judgements.question_names
        columns = [x for x in judgements.label_columns if names or x.question == question]

        def for_each_cell(by_row: Categories | None, by_column: Sequence[str]) -> Categories:
            values, codes = by_row or categories_of(by_column)
            if not by_row:
                return Categories(values, codes.repeat(height))
            return Categories(values, np.tile(codes, len(columns))) if columns[1:] else by_row

        times = judgements.times
        answers = cls(
            table.name,
            question,
            for_each_cell(judgements.items, [x.item for x in columns]),
            for_each_cell(judgements.annotators, [x.annotator for x in columns]),
            _joined([table.categories(column.name) for column in columns]),
            np.tile(_seconds(times[0])[times[1]], len(columns)) if times else None,
            lambda entry, cause: table.problem(entry % height, cause),
            table.number,
            judgements.conventions,
        )
        if not names:
            return answers
        return answers.only(np.tile(names.codes == names.values.index(question), len(columns)))

    @classmethod
    def of_batch(cls, batch: ImportBatch, question: str) -> Self:
        """A model's predictions are left out."""
        entries = [x for x in batch.judgements if question in x.values and not x.by_model]
        values = (x.values[question] for x in entries)
        return cls(
            batch.name,
            question,
            categories_of([x.item for x in entries]),
            categories_of([x.annotator for x in entries]),
            categories_of([x if isinstance(x, str) else join_labels(x) for x in values]),
            _seconds(x.time for x in entries),
            lambda entry, cause: batch.problem(entries[entry], cause),
            batch.number,
            batch.conventions,
        )

    @classmethod
    def of_files(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.label.codes) for part in parts)])

        def problem(entry: int, cause: str) -> str:
            part = int(np.searchsorted(starts, entry, "right")) - 1
            return parts[part].problem(entry - int(starts[part]), cause)

        times = [part.time for part in parts if part.time is not None]
        return replace(
            parts[0],
            file=", ".join(part.file for part in parts),
            item=_joined([part.item for part in parts]),
            annotator=_joined([part.annotator for part in parts]),
            label=_joined([part.label for part in parts]),
            time=np.concatenate(times) if len(times) == len(parts) else None,
            problem=problem,
        )

    def only(self, keep: NDArray[np.bool_]) -> Self:
        """These entries, without the items, annotators and labels that only the others have."""
        if keep.all():
            return self
        item, annotator, label = (_only(x, keep) for x in (self.item, self.annotator, self.label))
        problem = self.problem
        return replace(
            self,
            item=item,
            annotator=annotator,
            label=label,
            time=None if self.time is None else self.time[keep],
            problem=lambda entry, cause: problem(int(np.flatnonzero(keep)[entry]), cause),
        )


def categories_of(cells: Sequence[str]) -> Categories:
    values = sorted(set(cells))
    number = {value: n for n, value in enumerate(values)}
    return Categories(values, np.fromiter(map(number.__getitem__, cells), np.int32, len(cells)))


def _joined(parts: Sequence[Categories]) -> Categories:
    if len(parts) == 1:
        return parts[0]
    values, codes = categories_of([value for part in parts for value in part.values])
    own = np.split(codes, np.cumsum([len(part.values) for part in parts[:-1]]))
    return Categories(values, np.concatenate([x[y.codes] for x, y in zip(own, parts, strict=True)]))


def _only(cells: Categories, keep: NDArray[np.bool_]) -> Categories:
    codes = cells.codes[keep]
    is_used = np.bincount(codes, minlength=len(cells.values)) > 0
    if is_used.all():
        return Categories(cells.values, codes)
    renumbered = np.cumsum(is_used, dtype=np.int32) - 1
    return Categories(list(compress(cells.values, is_used.tolist())), renumbered[codes])


def _seconds(times: Iterable[datetime | None]) -> Floats:
    return np.array([time.timestamp() if time else np.nan for time in times], float)
