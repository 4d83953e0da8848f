"""A table of judgements whose columns have their roles, in any of the layouts."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from manyvoices.errors import InputError, listed, refuse
from manyvoices.files.json_records import is_json
from manyvoices.files.source import Source
from manyvoices.importers import roles
from manyvoices.importers.batch import note_skipped
from manyvoices.importers.column_guesses import guess_roles
from manyvoices.importers.item_keys import as_keys, item_keys
from manyvoices.importers.label_meanings import CellConventions
from manyvoices.importers.options import ATTRIBUTES, BY_ANNOTATOR, BY_ITEM, LONG, ImportOptions
from manyvoices.importers.packed_rows import row_numbers, unpacked
from manyvoices.importers.roles import ANNOTATOR, FILE, ITEM, QUESTION, QUESTION_NAME, RoleGuess
from manyvoices.importers.summaries import without_summary_rows
from manyvoices.importers.times import not_a_time, read_times
from manyvoices.importers.wide_tables import ANNOTATOR_HEADING
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing, trimmed
from manyvoices.tables.table import Categories, Table
from manyvoices.text.strings import fold

MOST_PROBLEMS = 1000


class LabelColumn(NamedTuple):
    """A column of labels, and what its heading says. The row says whatever is empty here."""

    name: str
    question: str
    annotator: str = ""
    item: str = ""


def understand(
    table: Table, options: ImportOptions, feedback: ProgressReporter, labels_only: bool = False
) -> RoleGuess:
    """The guess's own table has no rows of totals, and no lists of several people's labels."""
    table = unpacked(without_summary_rows(table, feedback), options, feedback)
    return guess_roles(table, options, labels_only)


def repeated_headings(table: Table) -> list[str]:
    times = Counter(fold(table.headings.get(name, name)) for name in table.columns)
    return [name for name in times if name and times[name] > 1]


class JudgementTable:
    @classmethod
    def read(
        cls,
        source: Source,
        table: Table,
        options: ImportOptions,
        feedback: ProgressReporter,
        labels_only: bool = False,
    ) -> Self:
        """`source` is the table's file, or the first of them."""
        guess = understand(table, options, feedback, labels_only)
        if guess.error:
            raise guess.error
        read = cls(source, guess, options)
        for warning in [*guess.warnings, *read.warnings]:
            feedback.note(f"{table.name}: {warning}")
        # In a wide table, a column that is left out could have been somebody's labels.
        is_guessed = read.layout != LONG and len(options.annotators) < 2
        if not options.previewed and (is_guessed or not labels_only):
            read.note_roles(feedback, labels_only)
        if not options.previewed and (twice := repeated_headings(table)):
            feedback.note(f"{table.name}: several columns are called {listed(twice)}.")
        return read

    def __init__(self, source: Source, guess: RoleGuess, options: ImportOptions) -> None:
        self.source, self.guess, self.table, self.options = source, guess, guess.table, options
        self.layout, self.warnings = guess.layout, list[str]()
        self.who, self.time, self.which = map(self._only, (ANNOTATOR, roles.TIME, QUESTION_NAME))
        self._check_roles()
        self.label_columns = self._label_columns()
        self.annotators = self._annotators()
        self.items = self._items() if self.layout in (LONG, BY_ANNOTATOR) else None
        self.question_names = self._required(self.which) if self.which else None
        self.questions = self._questions()

    def _only(self, role: str) -> str:
        if len(columns := self.guess.with_role(role)) > 1:
            cause = f"only one of {listed(columns)} can have the role “{roles.ROLES[role]}”."
            raise self.guess.fault(cause)
        return columns[0] if columns else ""

    def _lacks(self, what: str, option: str) -> InputError:
        found = listed([x for x in self.table.columns if x != FILE], 20)
        return self.guess.fault(f"has no {what}. Found {found}. Name it with {option}.")

    def _check_roles(self) -> None:
        has, fault = self.guess.with_role, self.guess.fault
        if self.layout == BY_ANNOTATOR and has(
            ANNOTATOR, QUESTION, roles.ATTRIBUTE, roles.ITEM_LABELS
        ):
            raise fault(
                "with a column for each annotator, none can be the annotator or a question."
            )
        if self.layout == BY_ITEM and has(ITEM, QUESTION, roles.SHOWN, roles.FIELD):
            raise fault("with a column for each item, none can be about one item or a question.")
        if self.which and len(has(QUESTION)) > 1:
            raise fault(f"{self.which!r} names the question, so only one column can hold answers.")
        if has(roles.ATTRIBUTE) and not self.who and self.layout != BY_ITEM:
            raise self._lacks("column 'annotator'", "--annotator")
        if self.layout == LONG and not has(QUESTION):
            raise self._lacks("column of labels", "--label")

    def _label_columns(self) -> list[LabelColumn]:
        if self.layout in (LONG, ATTRIBUTES):
            return [LabelColumn(x, x) for x in self.guess.with_role(QUESTION)]
        columns = self.guess.with_role(roles.ANNOTATOR_LABELS, roles.ITEM_LABELS)
        times = Counter(map(fold, map(self.guess.heading, columns)))
        names = [y if times[fold(y := self.guess.heading(x))] == 1 else x for x in columns]
        if self.layout == BY_ITEM:
            return [LabelColumn(x, "label", item=y) for x, y in zip(columns, names, strict=True)]
        # A name such as `rater1_fluency` says both who answered and what.
        found = [x for column in columns if (x := re.fullmatch(ANNOTATOR_HEADING, column))]
        both = [LabelColumn(x[0], x[1] or x[3] or "label", x[2]) for x in found]
        is_whole = len({x[1:] for x in both}) == len(columns) and any(x[1] or x[3] for x in found)
        if is_whole and len({x.annotator for x in both}) > 1:
            return both
        return [LabelColumn(x, "label", y) for x, y in zip(columns, names, strict=True)]

    def _required(self, *columns: str) -> Categories:
        keys = item_keys(self.guess, columns)
        if not keys.values[0]:
            rows = np.flatnonzero(keys.codes == 0)[:MOST_PROBLEMS].tolist()
            refuse([self.table.problem(row, f"{listed(columns)} is empty.") for row in rows])
        return keys

    def _annotators(self) -> Categories | None:
        if self.who == FILE:
            self._check_one_person_in_each_file()
        if self.who:
            return self._required(self.who)
        if self.layout == LONG and not self.options.labels:
            self.warnings.append("names no annotators, so nobody's agreement can be followed.")
        return self._numbered_rows("annotator") if self.layout == BY_ITEM else None

    def _check_one_person_in_each_file(self) -> None:
        for column in RoleGuess(self.table).named(*roles.ANNOTATOR_COLUMNS[:2])[:1]:
            if not self.guess.is_constant_within(column, ANNOTATOR):
                raise self.guess.fault(
                    f"{column!r} names several annotators in one file. Leave out "
                    "--annotator-per-file."
                )

    def _items(self) -> Categories:
        if key := self.guess.with_role(ITEM):
            return self._required(*key)
        index = None if self.table.index is None else as_keys(self.table, self.table.index)
        if self.who == FILE and np.ptp(np.bincount(self.guess.keys(FILE).codes)):
            raise self._lacks("column for the item, and the files differ in length", "--item")
        is_shared = index is not None and len(index.values) < len(self.table)
        if self.who and not is_shared and self.who != FILE:
            raise self._lacks("column 'item'", "--item")
        if index is not None and self.layout == LONG:
            self.warnings.append("has no column for the item, so its rows are numbered.")
            return index
        return self._numbered_rows("item")

    def _numbered_rows(self, noun: str) -> Categories:
        self.warnings.append(f"has no column for the {noun}, so its rows are numbered.")
        index = self.table.index
        is_unique = index is not None and len(index.unique()) == len(index)
        return as_keys(self.table, index if is_unique else row_numbers(len(self.table)))

    def _questions(self) -> list[str]:
        """The names of those that the user wants."""
        if names := self.question_names:
            found = [names.values[code] for code in dict.fromkeys(names.codes.tolist())]
        else:
            found = list(dict.fromkeys(column.question for column in self.label_columns))
        wanted = set(map(fold, self.options.labels))
        wanted -= set(self.guess.with_role(roles.ITEM_LABELS, *[QUESTION] * bool(names)))
        if unknown := wanted - set(map(fold, found)):
            choices = found if names or self.layout != LONG else self.table.columns
            raise self.guess.fault(
                f"has no column {listed(sorted(unknown))}. Found {listed(choices, 20)}. Choose "
                "one with --label."
            )
        return [name for name in found if not wanted or fold(name) in wanted]

    @cached_property
    def times(self) -> tuple[Sequence[datetime | None], np.ndarray] | None:
        """The distinct times, and each row's index among them."""
        if not self.time:
            return None
        cells = self.table.categories(self.time)
        missing = set(map(fold, self.options.missing))
        texts = ["" if missing and fold(trimmed(x)) in missing else x for x in cells.values]
        times = read_times(texts, self.table.name, self.options.dates)
        faulty = [n for n, time in enumerate(times) if not time and not is_missing(texts[n])]
        refuse([self.table.problem(cells.first_row(n), not_a_time(texts[n])) for n in faulty[:11]])
        return times, cells.codes

    @cached_property
    def conventions(self) -> CellConventions:
        return CellConventions(self._na_is_missing, self.layout != LONG)

    def _na_is_missing(self) -> bool | None:
        # JSON and Parquet have a null, and R puts the word NA in quotation marks.
        if self.source.is_columnar or is_json(self.source) or b'"NA"' in self.source.content:
            return False
        # A wide table has gaps, and must write them somehow.
        if self.layout != LONG:
            return True
        others = (self.guess.labels(x) for x in self.table.columns)
        return any(x.numeric and "NA" in x.gaps for x in others) or None

    def note_roles(self, feedback: ProgressReporter, labels_only: bool) -> None:
        name, has = self.table.name, self.guess.with_role
        # A file command has no use for texts, so it need not say that it left them out.
        plain = re.escape(FILE) + f"|{roles.TEXT_NAMES}" * labels_only
        note_skipped(
            feedback, name, "columns", [x for x in has(roles.UNUSED) if not re.fullmatch(plain, x)]
        )
        for role, subject in ((roles.FIELD, "item"), (roles.ATTRIBUTE, "annotator")):
            if columns := has(role):
                feedback.note(f"{name}: took {listed(columns)} for facts about the {subject}.")
