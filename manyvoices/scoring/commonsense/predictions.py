"""Reads systems' answers: ProtoQA's JSON or JSON Lines, or a table."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.json_records import JsonRecord, cell_text, is_json, read_records
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.scoring.commonsense.questions import (
    WRONG,
    Prediction,
    Predictions,
    Question,
    is_matched,
)
from manyvoices.tables.cells import is_missing, list_in
from manyvoices.tables.reader import read_table
from manyvoices.tables.references import is_absent, is_list_of_texts
from manyvoices.tables.systems import SYSTEM_COLUMNS, with_system_column
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

ITEM = ("item", "question_id", "item_id", "id")
ANSWER = ("answer", "label", "ranked_answers", "answers")
COLUMNS = (*ITEM, *ANSWER, "count", "cluster", *SYSTEM_COLUMNS)
MAX_COUNT = 1e9

# A system's name ("" if the file gives none), a question's id, and a prediction.
_Entry = tuple[str, str, Prediction]


def read_predictions(source: Source, system: str | None = None) -> dict[str, Predictions]:
    """Returns predictions by system, named by `system`, else by its column, else by the file."""
    records = read_records(source) if is_json(source) else []
    ranked = any(isinstance(value, list) for record in records for value in record.values.values())
    tabular = not records or {"item", *ANSWER} & {fold(k) for k in records[0].values}
    entries = list(_from_lists(source, records) if ranked and not tabular else _from_table(source))

    names = {name for name, _, _ in entries}
    if system and len(names) > 1:
        raise source.error(f"holds several systems ({listed(sorted(names))}), so takes no name.")
    systems: dict[str, dict[str, list[Prediction]]] = {}
    for name, question, prediction in entries:
        if prediction.count:
            given = systems.setdefault(system or name or source.stem, {})
            given.setdefault(question, []).append(prediction)
    if not systems:
        raise source.error("holds no predictions.")
    return {name: _unmatched_as_wrong(given) for name, given in systems.items()}


def check_given_clusters(questions: Sequence[Question], name: str, given: Predictions) -> None:
    """Refuses a matching that names clusters which the reference does not have."""
    problems = []
    for question in questions:
        named = {each.cluster or WRONG for each in given.get(question.id, [])} - {WRONG}
        if question.clusterings and not any(named <= set(x.keys) for x in question.clusterings):
            keys = question.clusterings[0].keys
            problems.append(
                f"{name}, item {quoted(question.id)}: there is no cluster "
                f"{listed(sorted(named.difference(keys)))}. Use {WRONG!r} or one of {listed(keys)}."
            )
    refuse(problems)


def _unmatched_as_wrong(given: Predictions) -> Predictions:
    if not is_matched(given):
        return given
    return {
        question: [replace(x, cluster=(fold(x.answer) and x.cluster) or WRONG) for x in predictions]
        for question, predictions in given.items()
    }


def _from_lists(source: Source, records: list[JsonRecord]) -> Iterator[_Entry]:
    seen = set()
    for record in records:
        for question, answers in record.values.items():
            if not isinstance(answers, list) or any(isinstance(x, list | dict) for x in answers):
                raise source.error(f"{quoted(question)} needs a list of answers.", record.place)
            if question in seen:
                raise source.error(f"the id {quoted(question)} was used before.", record.place)
            seen.add(question)
            for answer, count in Counter(map(cell_text, answers)).items():
                yield "", question.strip(), Prediction(answer, count)


def _from_table(source: Source) -> Iterator[_Entry]:
    table = with_system_column(read_table(source, COLUMNS))
    item, answer = table.column(*ITEM), table.column(*ANSWER)
    named = any(row.cells.get("system", "").strip() for row in table.rows)
    problems, listed_before = [], set[tuple[str, str]]()
    for row in table.rows:
        cells = {name: unescape_formula(cell) for name, cell in row.cells.items()}
        question, system = cells[item].strip(), cells.get("system", "").strip()
        cluster = None if is_absent(cells.get("cluster", "")) else cells["cluster"].strip()
        try:
            if not question or (named and not system):
                raise InputError(f"the {'system' if question else 'item'} is empty.")
            count = _count(table, cells.get("count", ""))
            answers = _answers(cells[answer], answer)
            if answer == "ranked_answers" and (system, question) in listed_before:
                raise InputError(f"the id {quoted(question)} was used before.")
            listed_before.add((system, question))
        except InputError as error:
            problems.append(table.problem(row, error))
            continue
        cluster = WRONG if cluster and fold(cluster) == WRONG else cluster
        for text, times in Counter(answers).items():
            yield system, question, Prediction(text, count * times, cluster)
    refuse(problems)


def _answers(cell: str, column: str) -> list[str]:
    if not (column.endswith("answers") or is_list_of_texts(cell)):
        return [cell]
    if (members := list_in(cell)) is None:
        raise InputError(f"{quoted(column)} needs a list of answers.")
    try:
        places = json.loads(cell, parse_constant=lambda _: None)
    except ValueError:
        return members
    # A null is a sample that failed. It counts against the system, as an empty answer does.
    given = iter(members)
    return ["" if place is None else next(given) for place in places]


def _count(table: Table, text: str) -> float:
    try:
        count = 1.0 if is_missing(text) else table.number(text)
    except InputError as error:
        raise InputError(f"the count {error}") from None
    if not 0 <= count <= MAX_COUNT:
        raise InputError(f"the count {quoted(text)} must be from 0 to {MAX_COUNT:,.0f}.")
    return int(count) if count.is_integer() else count
