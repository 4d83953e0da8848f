"""Reads Label Studio's exports: JSON, and the flat JSON-MIN, CSV and TSV."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from manyvoices.errors import InputError, refuse
from manyvoices.files.json_records import JsonRecord, cell_text
from manyvoices.importers import roles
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
from manyvoices.importers.tools.labelstudio_spans import locate
from manyvoices.importers.tools.options import with_chosen_questions
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# Our kind of question for each of Label Studio's types. A flat export's plain cells have no type.
_KINDS = {"choices": "choice", "taxonomy": "choice", "rating": "scale", "number": "number"}
_KINDS |= {"textarea": "text", "labels": "spans", "": ""}
_BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement", "updated_by")


def read_json(
    name: str, records: Sequence[JsonRecord], options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch:
    return with_chosen_questions(TaskReader(name).read(records, feedback), options)


def read_table(table: Table, options: ImportOptions, feedback: ProgressReporter) -> ImportBatch:
    return read_json(table.name, flat_tasks(table, options), options, feedback)


class TaskReader:
    def __init__(self, name: str) -> None:
        self.batch = ImportBatch(name, platform="labelstudio")
        self.skipped: dict[str, list[str]] = defaultdict(list)

    def read(self, tasks: Sequence[JsonRecord], feedback: ProgressReporter) -> ImportBatch:
        batch, problems = self.batch, []
        for number, task in enumerate(tasks, 1):
            try:
                self._task(task, number)
            except InputError as error:
                problems.append(f"{batch.name}, {task.place}: {error}")
            except (AttributeError, KeyError, TypeError):
                problems.append(f"{batch.name}, {task.place}: is not a task of Label Studio's.")
        refuse(problems)
        if not batch.questions and self.skipped:
            raise InputError(
                f"{batch.name}: has only {', '.join(self.skipped)}. What can be read are choices, "
                "taxonomies, ratings, numbers, text areas and labels on a text."
            )
        for what, places in self.skipped.items():
            note_skipped(feedback, batch.name, what, places)
        for name, asked in batch.questions.items():
            for entry in batch.judgements if asked.kind == "spans" else ():
                # An annotation with no mark says that there is none. A model may not have looked.
                if not entry.by_model:
                    entry.values.setdefault(name, ())
        marked = [x.column for x in batch.questions.values() if x.column]
        batch.show = list(dict.fromkeys([*roles.texts_among(batch.items), *marked]))
        return batch

    def _task(self, record: JsonRecord, number: int) -> None:
        task, place = record.values, record.place
        key = shortened(cell_text(task.get("id")).strip(), MAX_ID) or str(number)
        data = {field_name(fold(name)): value for name, value in task["data"].items()}
        fields = {name: cell_text(value) for name, value in data.items()}
        if self.batch.items.setdefault(key, fields) != fields:
            raise InputError(f"another task has the id {key!r}.")
        for each in task.get("annotations") or task.get("completions") or []:
            if each.get("was_cancelled") or each.get("skipped"):
                self.skipped["cancelled annotations"].append(place)
            elif each.get("last_action") == "rejected":
                self.skipped["annotations that a reviewer rejected"].append(place)
            else:
                self._add(
                    ImportedJudgement(place, key, _person(each.get("completed_by")), {}), each, data
                )
        if task.get("drafts"):
            self.skipped["drafts"].append(place)
        for each in task.get("predictions") or []:
            if isinstance(each, dict):  # Some exports have only their ids.
                model = cell_text(each.get("model_version")).strip() or "predictions"
                self._add(ImportedJudgement(place, key, model, {}, by_model=True), each, data)

    def _add(self, entry: ImportedJudgement, annotation: JSON, data: JSON) -> None:
        entry.time = read_time(cell_text(annotation.get("created_at")))
        for result in annotation.get("result") or []:
            type_, value = result["type"], result.get("value") or {}
            of_region = bool({"start", "x", "points"} & value.keys())
            on_text = type(value.get("start")) is int and "channel" not in value
            if type_ not in _KINDS or (not on_text if type_ == "labels" else of_region):
                where = " on regions" if type_ in _KINDS else ""
                self.skipped[f"results of the type {type_!r}{where}"].append(entry.place)
                continue
            name = cell_text(result["from_name"])
            asked = self.batch.questions.setdefault(name, ImportedQuestion(_KINDS[type_]))
            if (asked.kind == "spans") != (type_ == "labels"):
                raise InputError(f"{name!r} has both marks and other answers.")
            if type_ == "labels":
                likely = asked.column or fold(result.get("to_name", "")).lstrip("$")
                asked.column, start, end = locate(value, data, likely, bool(asked.column))
                marks = ((start, end, cell_text(x)) for x in value.get("labels") or ["(no label)"])
                entry.values[name] = (*entry.values.get(name, ()), *marks)
            else:
                entry.values[name] = _answer(type_, value, asked)
        self.batch.judgements.append(entry)


def _person(user: Any) -> str:
    user = user.get("email") or user.get("id") if isinstance(user, dict) else user
    return cell_text(user).strip()


def _answer(type_: str, value: JSON, asked: ImportedQuestion) -> Any:
    given = value.get("text" if type_ == "textarea" else type_)
    given = given if isinstance(given, list) else [given]
    texts = [" > ".join(x) if isinstance(x, list) else cell_text(x) for x in given]
    if type_ == "rating":
        asked.points = (1, 5)  # The default. An export does not say how many stars there were.
    if type_ in ("choices", "taxonomy") and len(texts) > 1:
        asked.kind = "choices"
        return tuple(texts)
    return "\n".join(texts)


def flat_tasks(table: Table, options: ImportOptions) -> list[JsonRecord]:
    """Each row as a task with one annotation. Data and answers are told apart as in any table."""
    columns = [x for x in table.columns if x not in _BOOKKEEPING]
    results = [{x: _results(x, row.cells[x]) for x in columns} for row in table.rows]
    typed = [x for x in columns if any(y["type"] for each in results for y in each[x])]
    plain = table.select([x for x in columns if x not in typed])
    guess = guess_roles(plain, ImportOptions("id", ["annotator"]))
    data = [x for x in guess.with_role(roles.SHOWN) + guess.with_role(roles.FIELD) if x != "label"]
    asked = [table.column(fold(x)) for x in options.labels]
    asked = asked or [x for x in columns if x not in ("id", "annotator", *data)]
    tasks = []
    for row, found in zip(table.rows, results, strict=True):
        cells = row.cells
        annotation = {"completed_by": cells["annotator"], "created_at": cells.get("created_at")}
        result = {"result": [each for x in asked for each in found[x]]}
        task = {"id": cells["id"], "data": {x: cells[x] for x in data if x not in asked}}
        annotations = [annotation | result] if cells["annotation_id"] else []
        tasks.append(JsonRecord(row.place, task | {"annotations": annotations}))
    return tasks


def _results(name: str, cell: str) -> list[JSON]:
    with suppress(ValueError, RecursionError, AttributeError, StopIteration):
        values = json.loads(cell if cell[:1] in "[{" else "")
        results = []
        for value in values if isinstance(values, list) else [values]:
            types = [x for x in value.keys() if x in _KINDS or x.endswith("labels")]  # noqa: SIM118
            type_ = "textarea" if value.keys() == {"text"} else next(iter(types))
            results.append({"from_name": name, "type": type_, "value": value})
        return results
    return [{"from_name": name, "type": "", "value": {"": cell}}] if cell.strip() else []
