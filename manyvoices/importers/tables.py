"""Turns a table of judgements or of annotators into the batch that a study takes in."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from manyvoices.errors import InputError, quoted, refuse
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    ImportedQuestion,
    field_name,
    shortened,
)
from manyvoices.importers.judgement_table import JudgementTable, LabelColumn
from manyvoices.importers.options import BY_ITEM
from manyvoices.importers.roles import ATTRIBUTE, FIELD, FILE, ITEM, SHOWN, WITHHELD, is_wordy
from manyvoices.tables.table import Categories, Row
from manyvoices.text.strings import fold


def batch_of(judgements: JudgementTable) -> ImportBatch:
    return _BatchBuilder(judgements).build()


class _BatchBuilder:
    def __init__(self, judgements: JudgementTable) -> None:
        self.table, guess = judgements.table, judgements.guess
        self.wanted, self.attributes = judgements.questions, guess.with_role(ATTRIBUTE)
        key = [x for x in guess.with_role(ITEM) if x != FILE]
        # If a whole text serves as the item's id, it is also the text that annotators judged.
        texts = [x for x in key if is_wordy(set(guess.keys(x).values))]
        self.fields = [*(key if len(key) > 1 else texts), *guess.with_role(SHOWN, FIELD)]
        self.batch = ImportBatch(
            self.table.name,
            show=[field_name(x) for x in [*texts, *guess.with_role(SHOWN)]],
            plain=not judgements.which,
            number=self.table.number,
            conventions=judgements.conventions,
        )
        self.items, self.annotators, self.questions = map(
            self._by_row, (judgements.items, judgements.annotators, judgements.question_names)
        )
        times, codes = judgements.times or ([None], [0] * len(self.table))
        self.times = [times[code] for code in codes]
        # The columns that make one judgement, by the annotator and item that their headings name.
        self.columns: dict[tuple[str, str], list[LabelColumn]] = defaultdict(list)
        for column in judgements.label_columns:
            if judgements.which or column.question in self.wanted:
                self.columns[fold(column.annotator), column.item].append(column)
        self.has_texts = judgements.layout == BY_ITEM and is_wordy({x for _, x in self.columns})
        self.batch.show += ["text"] * self.has_texts
        # With one row for each question, the rows of one judgement are gathered here.
        self._open: dict[tuple[str, str], list[ImportedJudgement]] = {}

    def _by_row(self, keys: Categories | None) -> list[str]:
        return list(keys.mapped(keys.values, object)) if keys else [""] * len(self.table)

    def build(self) -> ImportBatch:
        problems = []
        for number, row in enumerate(self.table):
            try:
                self.batch.judgements += self._judgements(row, number)
            except InputError as error:
                problems.append(self.table.problem(row, error))
        refuse(problems)
        self.batch.questions = {name: ImportedQuestion() for name in self.wanted}
        return self.batch

    def _judgements(self, row: Row, number: int) -> Iterator[ImportedJudgement]:
        cells, batch, question = row.cells, self.batch, self.questions[number]
        if self.attributes:
            given = {x: y for x in self.attributes if (y := cells[x].strip()) not in WITHHELD}
            who = self.annotators[number]
            _merge_fields(batch.attributes.setdefault(who, {}), given, who)
        if item := shortened(self.items[number], MAX_ID):
            fields = {field_name(x): cells[x] for x in self.fields}
            _merge_fields(batch.items.setdefault(item, {}), fields, item)
        for (annotator, heading), columns in self.columns.items():
            if heading:
                item = shortened(heading, MAX_ID)
                batch.items.setdefault(item, {"text": heading} if self.has_texts else {})
            who, time = annotator or self.annotators[number], self.times[number]
            if not question:
                values = {column.question: cells[column.name] for column in columns}
                yield ImportedJudgement(row.place, item, who, values, time)
            elif question in self.wanted:
                yield from self._gathered(
                    row.place, item, who, question, cells[columns[0].name], time
                )

    def _gathered(
        self, place: str, item: str, who: str, question: str, cell: str, time: datetime | None
    ) -> Iterator[ImportedJudgement]:
        """Adds the answer to the person's first judgement that lacks it, or yields a new one."""
        earlier = self._open.setdefault((item, who), [])
        if not (entry := next((x for x in earlier if question not in x.values), None)):
            earlier.append(entry := ImportedJudgement(place, item, who, {}, time))
            yield entry
        entry.values[question] = cell


def _merge_fields(known: dict[str, str], given: dict[str, str], owner: str) -> None:
    for name, cell in given.items():
        if not known.get(name, "").strip():
            known[name] = cell
        elif cell != known[name] and cell.split() not in ([], known[name].split()):
            raise InputError(
                f"{name!r} of {quoted(owner)} is {quoted(cell)}, but was {quoted(known[name])}."
            )
