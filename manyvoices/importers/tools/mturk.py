"""Reads MTurk's batch results: a row for each assignment, with Input.* and Answer.* columns."""

import json
import re
from collections import defaultdict
from typing import Any

from manyvoices.errors import InputError
from manyvoices.files.json_records import cell_text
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
from manyvoices.importers.roles import ITEM, RoleGuess, texts_among
from manyvoices.importers.tools.options import refuse_options
from manyvoices.importers.tools.signatures import mturk_name
from manyvoices.progress import ProgressReporter
from manyvoices.tables.label_sets import join_labels
from manyvoices.tables.table import Row, Table, choose_column
from manyvoices.text.strings import fold

# Fields that a HIT's page submits beside the answers. Some would reveal who the worker is.
_TECHNICAL = re.compile(
    r"submit.*|(worker|assignment|hit)_?id|turksubmitto|user_?agent|ip(_?address)?|e-?mail"
    r"|(active|start|end|work|elapsed|total)_?time"
)


def read_table(table: Table, options: ImportOptions, feedback: ProgressReporter) -> ImportBatch:
    refuse_options(table.name, [x for x in options.annotators if fold(x) != "workerid"])
    table = table.renamed({x: mturk_name(x) for x in table.columns})
    rejected = [x.place for x in table.rows if _is_rejected(x.cells)]
    note_skipped(feedback, table.name, "rejected assignments", rejected)
    rows = [x for x in table.rows if not _is_rejected(x.cells)]
    if not rows:
        raise InputError(f"{table.name}: every assignment was rejected.")
    answers = _grouped([_answers(table, row) for row in rows])
    names = list(dict.fromkeys(name for each in answers for name in each))
    workers = {row.cells["workerid"] for row in rows}
    asked = [
        name
        for name in names
        if not _TECHNICAL.fullmatch(name) and {x.get(name, "") for x in answers} - {"", *workers}
    ]
    if options.labels:
        wanted = [fold(x).removeprefix("answer.") for x in options.labels]
        asked = [choose_column(table.name, names, [x]) for x in wanted]
    unused = [x for x in names if x not in asked]
    note_skipped(feedback, table.name, "empty, technical or unwanted answer columns", unused)

    wanted = (
        [mturk_name(fold(options.item)), f"input.{fold(options.item)}"]
        if options.item
        else ["hitid"]
    )
    item = table.column(*wanted)
    by_item = RoleGuess(table, {item: ITEM})
    inputs = [x for x in table.columns if x.startswith("input.")]
    varying = [x for x in inputs if not by_item.is_constant_within(x, ITEM)]
    note_skipped(feedback, table.name, "inputs that vary within an item", varying)
    kept = {x: x.removeprefix("input.") for x in inputs if x not in varying}

    batch = ImportBatch(
        table.name, {x: ImportedQuestion() for x in asked}, platform="mturk", number=table.number
    )
    for row, given in zip(rows, answers, strict=True):
        key, worker = shortened(row.cells[item].strip(), MAX_ID), row.cells["workerid"].strip()
        if not (key and worker):
            raise InputError(table.problem(row, f"{'workerid' if key else item!r} is empty."))
        batch.items[key] = {field_name(name): row.cells[x] for x, name in kept.items()}
        time = read_time(row.cells.get("submittime", ""))
        values = {x: given[x] for x in asked if x in given}
        batch.judgements.append(ImportedJudgement(row.place, key, worker, values, time))
    if "submittime" in table.columns:
        timeless = [x.place for x in batch.judgements if not x.time]
        note_skipped(feedback, table.name, "times that cannot be read", timeless)
    batch.show = texts_among(batch.items)
    return batch


def _is_rejected(cells: dict[str, str]) -> bool:
    """A requester rejects on the site, or by giving a reason under Reject."""
    status = fold(cells.get("assignmentstatus", ""))
    return status == "rejected" or (status != "approved" and bool(cells.get("reject", "").strip()))


def _answers(table: Table, row: Row) -> dict[str, str]:
    answers: dict[str, str] = {}
    for column, cell in row.cells.items():
        if column == "answer.taskanswers" and cell.strip():
            try:
                for form in json.loads(cell):
                    answers |= _flat(form, "")
            except (ValueError, TypeError, RecursionError):
                raise InputError(table.problem(row, "Answer.taskAnswers is not JSON.")) from None
        elif column.startswith("answer."):
            # MTurk writes {} for a field that was left empty.
            answers[column.removeprefix("answer.")] = "" if cell == "{}" else cell
    return {re.sub(r"\.labels?$", "", name): cell for name, cell in answers.items()}


def _flat(value: Any, name: str) -> dict[str, str]:
    if not isinstance(value, dict):
        return {name: cell_text(value)}
    inner = (_flat(x, f"{name}.{fold(key)}".lstrip(".")) for key, x in value.items())
    return {key: cell for each in inner for key, cell in each.items()}


def _grouped(answers: list[dict[str, str]]) -> list[dict[str, str]]:
    """Radio buttons and checkboxes come as a true or false `question.option` for each option."""
    groups = defaultdict(list)
    for name in dict.fromkeys(name for each in answers for name in each):
        if "." in name and {fold(x.get(name, "")) for x in answers} <= {"true", "false", ""}:
            groups[name.partition(".")[0]].append(name)
    for question, names in groups.items():
        for each in answers if len(names) > 1 else ():
            ticked = [x.partition(".")[2] for x in names if fold(each.pop(x, "")) == "true"]
            each[question] = join_labels(ticked)
    return answers
