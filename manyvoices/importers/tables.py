"""Reads a table of judgements or of annotators, once its columns have their roles."""

import re
from collections.abc import Iterator, Mapping

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    ImportedQuestion,
    ImportOptions,
    field_name,
    note_skipped,
    read_time,
    shortened,
)
from manyvoices.importers.column_guesses import guess_roles
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_LABELS,
    ATTRIBUTE,
    FIELD,
    ITEM,
    KINDS,
    NUMBERED_ANNOTATOR,
    QUESTION,
    QUESTION_NAME,
    ROLES,
    SHOWN,
    TIME,
    UNUSED,
    is_wordy,
)
from manyvoices.progress import ProgressReporter
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import fold

# What Prolific writes in place of a value.
_WITHHELD = {"", "CONSENT_REVOKED", "DATA_EXPIRED"}


def read_plain_table(
    table: Table, options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch:
    batch = TableReader(table, _column_roles(table, options, feedback)).read()
    batch.previewed = QUESTION in options.roles.values()
    return batch


def _column_roles(
    table: Table, options: ImportOptions, feedback: ProgressReporter
) -> Mapping[str, str]:
    last = table.rows[-1]
    if re.fullmatch(r"total|sum|mean|average", fold(last.cells[table.columns[0]])):
        feedback.note(table.problem(last, "looks like a summary, but was read as data."))
    if options.roles:
        return options.roles
    guess = guess_roles(table, options)
    if guess.error:
        raise InputError(f"{table.name}: {guess.error}")
    for warning in guess.warnings:
        feedback.note(f"{table.name}: {warning}")
    note_skipped(feedback, table.name, "columns", guess.with_role(UNUSED))
    for role, subject in ((FIELD, "item"), (ATTRIBUTE, "annotator")):
        if columns := guess.with_role(role):
            feedback.note(f"{table.name}: took {listed(columns)} for facts about the {subject}.")
    return guess.roles


class TableReader:
    def __init__(self, table: Table, roles: Mapping[str, str]) -> None:
        self.table, self.roles = table, roles
        self.questions, self.annotator_columns = (
            self.with_role(QUESTION, *KINDS),
            self.with_role(ANNOTATOR_LABELS),
        )
        self.fields, self.attributes = self.with_role(SHOWN, FIELD), self.with_role(ATTRIBUTE)
        self.item, self.who, self.time, self.which = map(
            self._only, (ITEM, ANNOTATOR, TIME, QUESTION_NAME)
        )
        if cause := self._fault():
            raise InputError(f"{table.name}: {cause}")
        self.batch = ImportBatch(table.name, plain=not self.which, number=table.number)
        self.batch.show = [field_name(x) for x in self.with_role(SHOWN)]
        # If a whole text serves as the item's id, it is also the text that annotators judged.
        if self.item and is_wordy({row.cells[self.item] for row in table.rows}):
            self.fields.insert(0, self.item)
            self.batch.show.insert(0, field_name(self.item))
        self.columns_of = _columns_by_person(self.annotator_columns)
        # With one row for each question, the rows of one judgement are gathered here.
        self._open: dict[tuple[str, str], list[ImportedJudgement]] = {}

    def with_role(self, *roles: str) -> list[str]:
        return [x for x in self.table.columns if self.roles.get(x) in roles]

    def _only(self, role: str) -> str:
        if len(columns := self.with_role(role)) > 1:
            cause = f"only one of {listed(columns)} can have the role “{ROLES[role]}”."
            raise InputError(f"{self.table.name}: {cause}")
        return columns[0] if columns else ""

    def _fault(self) -> str:
        if self.annotator_columns and (self.who or self.questions or self.attributes or self.which):
            return "with a column for each annotator, no other can be an annotator or a question."
        if self.which and len(self.questions) != 1:
            return f"{self.which!r} names the question, so exactly one column must hold answers."
        if self.attributes and not self.who:
            return "a column must name the annotator."
        if not (self.questions or self.annotator_columns) and (self.item or not self.attributes):
            found = listed(self.table.columns, 20)
            return f"has no column of labels. Found {found}. Name it with --label."
        return (
            "a column must name the item." if self.questions and self.who and not self.item else ""
        )

    def read(self) -> ImportBatch:
        problems = []
        for number, row in enumerate(self.table.rows, 1):
            try:
                self.batch.judgements += self._judgements(row, number)
            except InputError as error:
                problems.append(self.table.problem(row, error))
        refuse(problems)
        names = dict.fromkeys(name for entry in self.batch.judgements for name in entry.values)
        for name in names:
            role = self.roles[self.questions[0]] if self.which else self.roles.get(name, "")
            self.batch.questions[name] = (
                ImportedQuestion(role, True) if role in KINDS else ImportedQuestion()
            )
        return self.batch

    def _judgements(self, row: Row, number: int) -> Iterator[ImportedJudgement]:
        cells, batch = row.cells, self.batch
        who = _required_cell(row, self.who)
        if self.attributes:
            given = {x: y for x in self.attributes if (y := cells[x].strip()) not in _WITHHELD}
            _merge_fields(batch.attributes.setdefault(who, {}), given, who)
        if not (self.questions or self.annotator_columns):
            return
        item = shortened(_required_cell(row, self.item), MAX_ID) or str(number)
        _merge_fields(
            batch.items.setdefault(item, {}), {field_name(x): cells[x] for x in self.fields}, item
        )
        time = read_time(cells[self.time]) if self.time else None
        if self.time and not time and cells[self.time].strip():
            raise InputError(f"{quoted(cells[self.time])} is not a time such as 2024-01-31 14:05.")
        if self.which:
            name, judgements = (
                _required_cell(row, self.which),
                self._open.setdefault((item, who), []),
            )
            if not (entry := next((x for x in judgements if name not in x.values), None)):
                judgements.append(entry := ImportedJudgement(row.place, item, who, {}, time))
                yield entry
            entry.values[name] = cells[self.questions[0]]
        elif self.questions:
            yield ImportedJudgement(
                row.place, item, who, {x: cells[x] for x in self.questions}, time
            )
        for person, columns in self.columns_of.items():
            yield ImportedJudgement(
                row.place, item, person, {x: cells[columns[x]] for x in columns}, time
            )


def _required_cell(row: Row, column: str) -> str:
    if column and not row.cells[column].strip():
        raise InputError(f"{column!r} is empty.")
    return row.cells[column].strip() if column else ""


def _merge_fields(known: dict[str, str], given: dict[str, str], owner: str) -> None:
    for name, cell in given.items():
        if not known.get(name, "").strip():
            known[name] = cell
        elif cell != known[name] and cell.split() not in ([], known[name].split()):
            raise InputError(
                f"{name!r} of {quoted(owner)} is {quoted(cell)}, but was {quoted(known[name])}."
            )


def _columns_by_person(columns: list[str]) -> dict[str, dict[str, str]]:
    """Each annotator's column for each question. A name such as `rater1_fluency` says both."""
    pattern = rf"(?:(.+)[ _.-])?({NUMBERED_ANNOTATOR})(?:[ _.-](.+))?"
    people: dict[str, dict[str, str]] = {}
    for column in columns:
        if found := re.fullmatch(pattern, column):
            people.setdefault(found[2], {})[found[1] or found[3] or "label"] = column
    if len(people) > 1 and sum(map(len, people.values())) == len(columns):
        return people
    return {column: {"label": column} for column in columns}
