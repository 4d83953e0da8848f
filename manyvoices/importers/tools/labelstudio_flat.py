"""Turns the rows of Label Studio's JSON-MIN, CSV and TSV back into tasks.

Those put a task's data and its answers side by side, and do not say which column is which.
"""

import json
import re
from collections import Counter
from contextlib import suppress

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.json_records import JsonRecord
from manyvoices.importers.batch import ImportOptions
from manyvoices.importers.roles import GOLD_NAMES, LABEL_NAMES, TEXT_NAMES, is_wordy
from manyvoices.importers.tools.export_reader import is_address, times_in
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# Our kind of question for each of Label Studio's types. A flat export's plain cells have no type.
KINDS = {"choices": "choice", "taxonomy": "choice", "pairwise": "choice", "rating": "scale"}
KINDS |= {"number": "number", "textarea": "text", "labels": "spans", "": ""}

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "updated_by"}
_BOOKKEEPING |= {"lead_time", "agreement", "history", "was_cancelled"}
# The names that Label Studio's own templates give to their questions.
_ANSWER_NAMES = rf"{LABEL_NAMES}|choices?|sentiment|transcription|caption|comments?"
_DATA_NAMES = rf"{TEXT_NAMES}|{GOLD_NAMES}|(.*[ _.-])?(id|index|url|split|source|system|model)"
# If people never differ on a column in this many shared tasks, it came with the tasks.
_ENOUGH_SHARED_TASKS = 10


def flat_tasks(
    table: Table, options: ImportOptions, feedback: ProgressReporter
) -> list[JsonRecord]:
    """Each row as a task with one annotation."""
    columns = [x for x in table.columns if x not in _BOOKKEEPING]
    results = {x: [_results(x, cell) for cell in table.cells(x)] for x in columns}
    typed = {x for x in columns if any(y["type"] for each in results[x] for y in each)}
    answers = _answer_columns(table, columns, typed)
    asked = [table.column(fold(x)) for x in options.labels] or answers
    data = [x for x in columns if x not in (*answers, *asked)]
    if not asked:
        cause = f"has no column that is plainly an answer. Found {listed(data, 20)}."
        raise InputError(f"{table.name}: {cause} Label Studio's JSON export says which they are.")
    if data and not options.labels:
        feedback.note(
            f"{table.name}: took {listed(asked, 20)} for answers, and {listed(data, 20)} for the "
            "tasks' data. Label Studio's JSON export would say which is which."
        )
    times = {
        x: times_in(table.cells(x), table.name, options.dates, feedback)
        for x in ("created_at", "updated_at")
        if x in table.columns
    }
    tasks = []
    for n, row in enumerate(table):
        cells = row.cells
        if re.search(r"[^\W\d]{2}", cells["annotation_id"]):
            cause = f"{quoted(cells['annotation_id'])} is not the number of an annotation."
            raise InputError(table.problem(row, cause))
        annotation = {name: column[n] for name, column in times.items()} | {
            "id": cells["annotation_id"],
            "completed_by": cells["annotator"],
            "was_cancelled": fold(cells.get("was_cancelled", "")) == "true",
            "result": [each for x in asked for each in results[x][n]],
        }
        annotations = [annotation] if cells["annotation_id"] else []
        task = {"id": cells["id"], "data": {x: cells[x] for x in data}, "annotations": annotations}
        tasks.append(JsonRecord(row.place, task))
    return tasks


def _answer_columns(table: Table, columns: list[str], typed: set[str]) -> list[str]:
    tasks = table.cells("id")
    shared = sum(times > 1 for times in Counter(tasks).values())
    unannotated = [n for n, cell in enumerate(table.cells("annotation_id")) if not cell]
    # JSON-MIN has the data, then the id, and then the answers. CSV sorts its columns.
    id_at = table.columns.index("id")
    before_id = table.columns[:id_at] if id_at < table.columns.index("annotator") else []

    answers, unsure = [], []
    for name in columns:
        cells = table.cells(name)
        if len(set(zip(tasks, cells, strict=True))) > len(set(tasks)):
            answers.append(name)
        elif name in before_id or any(cells[n] for n in unannotated) or not any(cells):
            continue
        elif name in typed or _has_answers_name(name, cells):
            answers.append(name)
        elif not _looks_like_data(name, list(dict(zip(tasks, cells, strict=True)).values())):
            unsure.append(name)
    if answers:
        varied = [x for x in unsure if len(set(table.cells(x))) > 1]
        unsure = varied if shared < _ENOUGH_SHARED_TASKS else []
    return [x for x in columns if x in (*answers, *unsure)]


def _has_answers_name(name: str, cells: list[str]) -> bool:
    """A `response` or an `answer` in whole sentences is what was judged."""
    is_judged_text = name in ("response", "answer", "code") and is_wordy(set(cells))
    return bool(re.fullmatch(_ANSWER_NAMES, name)) and not is_judged_text


def _looks_like_data(name: str, cell_of_each_task: list[str]) -> bool:
    filled = [cell for cell in cell_of_each_task if cell.strip()]
    distinct = set(filled)
    if re.fullmatch(_DATA_NAMES, name) or all(is_address(x) or x[0] in "[{" for x in distinct):
        return True
    if is_wordy(distinct):
        return 2 * len(distinct) > len(filled) or max(map(len, distinct)) > 100
    return len(distinct) > max(10, len(filled) / 2)


def _results(name: str, cell: str) -> list[JSON]:
    with suppress(ValueError, RecursionError, AttributeError, StopIteration):
        values = json.loads(cell if cell[:1] in "[{" else "")
        results = []
        for value in values if isinstance(values, list) else [values]:
            types = (x for x in value.keys() if x in KINDS or x.endswith("labels"))  # noqa: SIM118
            only = {("text",): "textarea", ("selected",): "pairwise"}.get(tuple(value))
            results.append({"from_name": name, "type": only or next(types), "value": value})
        return results
    return [{"from_name": name, "type": "", "value": {"": cell}}] if cell.strip() else []
