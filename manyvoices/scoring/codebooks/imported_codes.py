"""Reads the judgements of an imported file as sets of a codebook's codes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property

from manyvoices.errors import InputError, listed, quoted, refuse, suggestion
from manyvoices.importers.batch import ImportBatch, ImportedJudgement, note_skipped
from manyvoices.importers.label_meanings import blank_is_empty_set
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.codebooks.code_columns import (
    APPLIES,
    CODE_COLUMN,
    KIND,
    MEMO,
    flag_in,
    is_flag_column,
    mostly_codes,
)
from manyvoices.scoring.codebooks.code_names import CodeNames
from manyvoices.tables.cells import is_missing, trimmed
from manyvoices.text.strings import counted, fold

_TOO_MANY = "has several codes, but in this stage an item has one at most."


@dataclass
class CodedJudgement:
    entry: ImportedJudgement
    codes: set[str] = field(default_factory=set)
    # Each mark's start, end and code, if the file has marks, and the item's field that they are in.
    marks: set[tuple[int, int, str]] | None = None
    marked_field: str = ""
    memo: str = ""


def mark_models(batch: ImportBatch) -> None:
    """Our own tables of labels say who is a model, and who is simulated."""
    for entry in batch.judgements if KIND in batch.questions else ():
        kind = fold(entry.values.get(KIND, ""))
        if kind == "simulated":
            raise InputError(batch.problem(entry, "is simulated, and cannot count as a person's."))
        if kind == "model":
            entry.by_model, entry.annotator = True, entry.annotator or "model"


class CodeReader:
    """`multiple` says whether an item may have several codes."""

    def __init__(self, batch: ImportBatch, names: CodeNames, multiple: bool) -> None:
        self.batch, self.names, self.multiple = batch, names, multiple
        self._key, self._in_cell = cache(names.key), cache(names.in_cell)
        self._knows, self._flag = cache(names.knows), cache(flag_in)
        # The rows in which only some of the columns of codes have a 1 or a 0.
        self._with_gaps: list[str] = []
        # Where each unknown name is first met.
        self._unknown: dict[str, ImportedJudgement] = {}
        self._values = {
            question: {x.values[question] for x in batch.judgements if question in x.values}
            for question in batch.questions
            if question not in (MEMO, KIND)
        }
        flagged = [
            x for x, values in self._values.items() if values and is_flag_column(x, values, names)
        ]
        self._flags = flagged if any(map(names.in_heading, flagged)) else []
        gates = [x for x in flagged if re.fullmatch(APPLIES, x)] if len(self._values) == 2 else []
        self._applies = gates[0] if len(gates) == 1 and not self._flags else ""
        others = (x for x in self._values if x not in (*self._flags, self._applies))
        self._lists = list(filter(self._holds_codes, others))
        if not (self._flags or self._lists):
            if len(self._values) != 1:
                raise InputError(
                    f"{batch.name}: none of {listed(self._values, 20)} holds the stage's codes, "
                    f"which are {listed(names.book.offered.values())}."
                )
            self._lists = list(self._values)

    def _holds_codes(self, question: str) -> bool:
        if re.fullmatch(CODE_COLUMN, fold(question)):
            return True
        values = self._values[question]
        cells = [x for x in values if isinstance(x, str) and not is_missing(x)]
        cells += (x for value in values if isinstance(value, tuple) for x in _names_in(value))
        return self.batch.questions[question].kind != "text" and mostly_codes(cells, self.names)

    def read(self, feedback: ProgressReporter) -> list[CodedJudgement]:
        batch, coded, empty, problems = self.batch, [], [], dict[str, str]()
        for entry in batch.judgements:
            try:
                judgement = self._judgement(entry)
            except AmbiguousFile:
                raise
            except InputError as error:
                problems.setdefault(str(error), batch.problem(entry, error))
                continue
            if judgement:
                coded.append(judgement)
            elif not batch.conventions.is_wide:
                empty.append(entry.place)
        refuse([*map(self._unknown_code, self._unknown), *problems.values()], most=20)
        if batch.judgements and not any(map(any, self._values.values())):
            raise InputError(f"{batch.name}: every cell of {listed(self._values)} is empty.")
        unused = [x for x in self._values if x not in (*self._flags, *self._lists, self._applies)]
        note_skipped(feedback, batch.name, "questions that hold no codes", unused)
        note_skipped(feedback, batch.name, "rows with no answer", empty)
        self._note_codes(coded, feedback)
        return self._rows_joined(coded, feedback)

    def _judgement(self, entry: ImportedJudgement) -> CodedJudgement | None:
        """Returns None if the person gave no answer, which is not the same as giving no code."""
        judgement = CodedJudgement(entry, memo=trimmed(str(entry.values.get(MEMO, ""))))
        answered = bool(self._flags) and self._add_flagged(judgement)
        for question in (x for x in self._lists if x in entry.values):
            value = entry.values[question]
            if isinstance(value, tuple):
                judgement.codes.update(self._keys(_names_in(value), entry))
                self._add_marks(judgement, question)
            elif not trimmed(value) and not self._blank_is_no_code:
                continue
            elif not self._is_missing(value):
                judgement.codes.update(self._keys(self._in_cell(trimmed(value)), entry))
            else:
                continue
            answered = True
        if self._applies and not flag_in(entry.values.get(self._applies, "")):
            judgement.codes.clear()
        if len(judgement.codes) > 1 and not self.multiple:
            raise InputError(_TOO_MANY)
        return judgement if answered else None

    def _add_flagged(self, judgement: CodedJudgement) -> bool:
        """Returns whether the columns of codes hold an answer."""
        entry = judgement.entry
        cells = {name: trimmed(entry.values.get(x, "")) for x, name in self._headings.items()}
        flags = {name: self._flag(cell) for name, cell in cells.items()}
        for name, cell in cells.items():
            if flags[name] is None and cell and not self._is_missing(cell):
                raise InputError(f"{quoted(cell)} under {quoted(name)} is neither 1 nor 0.")
            if flags[name] or not self._knows(name):
                judgement.codes.update(self._keys([name], entry))
        if all(flag is None for flag in flags.values()):
            return self._only_ticks and not any(cells.values())
        if None in flags.values() and not self._only_ticks:
            self._with_gaps.append(entry.place)
        return True

    def _add_marks(self, judgement: CodedJudgement, question: str) -> None:
        if (asked := self.batch.questions[question]).kind == "spans":
            judgement.marks = (judgement.marks or set()) | {
                (start, end, self._key(name))
                for start, end, name in judgement.entry.values[question]
                if self._knows(name)
            }
            judgement.marked_field = asked.column

    def _keys(self, names: Iterable[str], entry: ImportedJudgement) -> list[str]:
        keys = []
        for name in names:
            if self._knows(name):
                keys.append(self._key(name))
            else:
                self._unknown.setdefault(name, entry)
        return keys

    @cached_property
    def _headings(self) -> dict[str, str]:
        return {question: self.names.in_heading(question) or question for question in self._flags}

    @cached_property
    def _only_ticks(self) -> bool:
        """Where no cell says 0, the lack of a tick does."""
        return all(flag_in(x) is not False for name in self._flags for x in self._values[name])

    @cached_property
    def _blank_is_no_code(self) -> bool:
        batch = self.batch
        if not self.multiple:
            return "" in batch.options.not_missing
        cells = (x for name in self._lists for x in self._values[name] if isinstance(x, str))
        filled = [cell for cell in cells if trimmed(cell) and not self._is_missing(cell)]
        return blank_is_empty_set(batch.name, filled, batch.options, batch.conventions)

    def _is_missing(self, cell: str) -> bool:
        if not (text := trimmed(cell)):
            return False
        if fold(text) in map(fold, self.batch.options.missing):
            return True
        # `None` says that no code applies.
        return is_missing(text) and self._in_cell(text) != [] and not self._knows(text)

    def _unknown_code(self, name: str) -> str:
        hint = suggestion(name, map(fold, self.names.book.offered.values()))
        cause = f"{quoted(name)} is not in the codebook. {hint}"
        return self.batch.problem(self._unknown[name], cause)

    def _note_codes(self, coded: list[CodedJudgement], feedback: ProgressReporter) -> None:
        book, file = self.names.book, self.batch.name
        if gone := sorted({key for x in coded for key in x.codes} - book.offered.keys()):
            feedback.note(
                f"{file}: has codes that were split or retired: {listed(map(book.name, gone))}. "
                "The Codes page offers to have those judgements recoded."
            )
        if self._with_gaps:
            feedback.note(
                f"{file}: a gap among ones and zeros counts as 0: {listed(self._with_gaps)}."
            )
        if self._flags and not self._lists:
            covered = set().union(*(book.heirs(self._key(x)) for x in self._headings.values()))
            if lacking := [name for key, name in book.offered.items() if key not in covered]:
                feedback.note(f"{file}: has no column for {listed(lacking)}, so nobody gave those.")

    def _rows_joined(
        self, coded: list[CodedJudgement], feedback: ProgressReporter
    ) -> list[CodedJudgement]:
        """In a table with a row for each code, a person's rows on an item are one judgement."""
        is_plain = not self._flags and not any(x.entry.source_id or x.marks for x in coded)
        has_single_codes = all(len(x.codes) < 2 for x in coded)
        if not (self._applies or (self.multiple and is_plain and has_single_codes)):
            return coded
        joined: dict[tuple[str, str], CodedJudgement] = {}
        for row in coded:
            if (first := joined.setdefault((row.entry.item, row.entry.annotator), row)) is row:
                continue
            if not row.entry.annotator:
                raise InputError(
                    self.batch.problem(
                        row.entry,
                        f"the item {quoted(row.entry.item)} has several rows, which could be one "
                        "person's codes or several people's. Add a column 'coder'.",
                    )
                )
            first.codes |= row.codes
            if len(first.codes) > 1 and not self.multiple:
                raise InputError(self.batch.problem(row.entry, _TOO_MANY))
            first.memo = "\n".join(dict.fromkeys(filter(None, [first.memo, row.memo])))
        if len(joined) < len(coded) and not self._applies:
            feedback.note(
                f"{self.batch.name}: took each row for one code, so its {len(coded):,} rows are "
                f"{counted(len(joined), 'judgement')}. An item that somebody gave no code needs "
                "a row too, with the code left empty."
            )
        return list(joined.values())


def _names_in(value: tuple[str | tuple[int, int, str], ...]) -> list[str]:
    """A tool gives a set as its labels, and marks as their start, end and label."""
    return [part if isinstance(part, str) else part[2] for part in value]
