"""Reads MTurk's batch results: a row for each assignment, with Input.* and Answer.* columns."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable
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
    shortened,
)
from manyvoices.importers.same_items import content_of
from manyvoices.importers.tools.export_reader import ExportReader, is_address, times_in
from manyvoices.importers.tools.options import refuse_options
from manyvoices.importers.tools.signatures import mturk_name
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import trimmed
from manyvoices.tables.label_sets import join_labels
from manyvoices.tables.table import Row, Table, choose_column
from manyvoices.text.strings import counted, digest, fold

_ID = re.compile(r"(.*[ _.-])?id( .as uploaded.)?")
# Fields that a HIT's page submits beside the answers. Some would reveal who the worker is.
_TECHNICAL = re.compile(
    r"submit.*|(worker|assignment|hit)_?id|turksubmitto|user_?agent|ip(_?address)?|e-?mail"
    r"|(active|start|end|work|elapsed|total)_?time"
)


def read_table(table: Table, options: ImportOptions, feedback: ProgressReporter) -> ImportBatch:
    refuse_options(table.name, [x for x in options.annotators if fold(x) != "workerid"])
    table = table.renamed({x: mturk_name(x) for x in table.columns})
    rows, workers = table.rows, _workers(table, feedback)
    # A rejected assignment may hold anything, and must not decide what the questions are.
    answers = _grouped([{} if _is_rejected(row.cells) else _answers(table, row) for row in rows])
    asked = _questions(table, answers, set(workers), options, feedback)
    batch = ImportBatch(table.name, {x: ImportedQuestion() for x in asked}, platform="mturk")
    batch.number, batch.item_content = table.number, None if options.item else content_of
    reader = ExportReader("MTurk", batch)

    keys = _item_keys(table, options)
    inputs = [x for x in table.columns if x.startswith("input.")]
    varying = [x for x in inputs if len({*zip(keys, table.cells(x), strict=True)}) > len({*keys})]
    note_skipped(feedback, table.name, "inputs that vary within an item", varying)
    kept = {x: field_name(x.removeprefix("input.")) for x in inputs if x not in varying}
    submitted, approved, rejected = (
        times_in([row.cells.get(x, "") for row in rows], table.name, options.dates, feedback)
        for x in ("submittime", "approvaltime", "rejectiontime")
    )
    for n, row in enumerate(rows):
        values = {x: answers[n][x] for x in asked if x in answers[n]}
        entry = ImportedJudgement(row.place, keys[n], workers[n], values, submitted[n])
        entry.source_id = trimmed(row.cells.get("assignmentid", ""))
        entry.updated = max(filter(None, (approved[n], rejected[n])), default=None)
        entry.awaits_review = fold(row.cells.get("assignmentstatus", "")) == "submitted"
        batch.items[entry.item] = {name: row.cells[x] for x, name in kept.items()}
        if _is_rejected(row.cells):
            reader.retract(entry, "rejected assignments", "Rejected on MTurk")
        else:
            batch.judgements.append(entry)
    reader.finish(feedback)
    if not options.item:
        _join_repeated_hits(batch, feedback)
    return batch


def _workers(table: Table, feedback: ProgressReporter) -> list[str]:
    """Published results often have the workers' ids removed, or all replaced by one word."""
    workers = [trimmed(row.cells.get("workerid", "")) for row in table.rows]
    hits = [row.cells.get("hitid", row.place) for row in table.rows]
    # MTurk gives nobody the same HIT twice.
    if not any(workers) or (len(set(workers)) == 1 and len(set(hits)) < len(hits)):
        feedback.note(f"{table.name}: names no workers, so nobody's agreement can be followed.")
        return [""] * len(workers)
    return workers


def _questions(
    table: Table,
    answers: list[dict[str, str]],
    workers: set[str],
    options: ImportOptions,
    feedback: ProgressReporter,
) -> list[str]:
    names = list(dict.fromkeys(name for each in answers for name in each))
    asked = [
        name
        for name in names
        if not _TECHNICAL.fullmatch(name) and {x.get(name, "") for x in answers} - workers - {""}
    ]
    if options.labels and names:
        wanted = [fold(x).removeprefix("answer.") for x in options.labels]
        asked = [choose_column(table.name, names, [x]) for x in wanted]
    unused = [x for x in names if x not in asked]
    note_skipped(feedback, table.name, "empty, technical or unwanted answer columns", unused)
    return asked


def _item_keys(table: Table, options: ImportOptions) -> list[str]:
    inputs = [x for x in table.columns if x.startswith("input.")]
    if inputs and not options.item and "hitid" not in table.columns:
        return [digest([row.cells[x] for x in inputs])[:12] for row in table.rows]
    chosen = fold(options.item)
    column = table.column(*([mturk_name(chosen), f"input.{chosen}"] if chosen else ["hitid"]))
    keys = [shortened(trimmed(cell), MAX_ID) for cell in table.cells(column)]
    if "" in keys:
        raise InputError(table.problem(keys.index(""), f"{column!r} is empty."))
    return keys


def _join_repeated_hits(batch: ImportBatch, feedback: ProgressReporter) -> None:
    """HITs with the same inputs are one item, as when batches were pasted into one file.

    That needs inputs that tell items apart. A condition's name or a survey's address does not.
    """
    first: dict[Hashable, str] = {}
    keys = {hit: first.setdefault(content_of(fields), hit) for hit, fields in batch.items.items()}
    inputs = next(iter(batch.items.values()))
    has_content = batch.show or any(
        _ID.fullmatch(name) or is_address(cell) for name, cell in inputs.items()
    )
    if not (has_content and max(Counter(keys.values()).values()) <= len(first) < len(keys)):
        return
    for entry in (*batch.judgements, *(x.judgement for x in batch.retracted)):
        entry.tool_item, entry.item = entry.item, keys[entry.item]
    batch.items = {hit: batch.items[hit] for hit in first.values()}
    feedback.note(
        f"{batch.name}: HITs with the same inputs are one item, so {len(keys):,} HITs make "
        f"{counted(len(first), 'item')}."
    )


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
        for each in filter(None, answers) if len(names) > 1 else ():
            ticked = [x.partition(".")[2] for x in names if fold(each.pop(x, "")) == "true"]
            each[question] = join_labels(ticked)
    return answers
