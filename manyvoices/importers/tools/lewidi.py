"""Reads the files of the Learning with Disagreements tasks: one object, with the items by id."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from manyvoices.errors import InputError, refuse
from manyvoices.files.json_records import JsonRecord, cell_text
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    ImportedQuestion,
    ImportOptions,
    field_name,
    shortened,
)
from manyvoices.importers.tools.options import with_chosen_questions
from manyvoices.importers.tools.signatures import lists_lewidi_annotators
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.strings import fold


def read_json(
    name: str, records: Sequence[JsonRecord], options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    """Several records make a table, however much the first is like one of these files."""
    if len(records) > 1:
        return None
    read = _read_annotators if lists_lewidi_annotators(records[0].values) else _read_items
    return with_chosen_questions(read(name, records[0].values), options)


def _read_annotators(name: str, people: JSON) -> ImportBatch:
    attributes = {
        who: {fold(x): text for x, value in known.items() if (text := cell_text(value).strip())}
        for who, known in people.items()
    }
    return ImportBatch(name, attributes=attributes)


def _read_items(name: str, items: JSON) -> ImportBatch:
    batch, problems = ImportBatch(name, {"label": ImportedQuestion()}), []
    for key, item in items.items():
        try:
            _read_item(batch, shortened(key.strip(), MAX_ID), item)
        except InputError as error:
            problems.append(f"{name}, item {key}: {error}")
    refuse(problems)
    return batch


def _read_item(batch: ImportBatch, key: str, item: Any) -> None:
    if not (key and isinstance(item, dict) and "annotations" in item):
        raise InputError("has no id, or no 'annotations'.")
    given, listed = item["annotations"], _split(item.get("annotators"))
    if isinstance(given, dict):
        people, labels = list(given), [_label(x) for x in given.values()]
    else:
        people, labels = listed, list(_split(given))
    if labels and len(labels) != len(people):
        raise InputError(f"has {len(labels)} annotations by {len(people)} annotators.")
    entries = [
        ImportedJudgement(f"item {key}", key, who, {"label": label})
        for who, label in zip(people, labels, strict=False)
    ]
    texts = _texts(item.get("text"))
    batch.show += [x for x in texts if x not in batch.show]
    fields = texts | {x: cell_text(item[x]) for x in ("split", "lang", "hard_label") if x in item}

    info = dict(item["other_info"]) if isinstance(item.get("other_info"), dict) else {}
    more = {x: info.pop(x) for x in list(info) if re.fullmatch("other.annotations", x)}
    more = {x: y for each in more.values() if isinstance(each, dict) for x, y in each.items()}
    more |= {"explanation": info.pop("explanations")} if "explanations" in info else {}
    for question, values in more.items():
        # Somebody who gave several labels is listed, and explains, once for each.
        if len(cells := _split(values)) != len(order := listed or people):
            fields[fold(question)] = cell_text(values)
            continue
        batch.questions.setdefault(
            question, ImportedQuestion("text" if question == "explanation" else "")
        )
        for n, entry in enumerate(entries):
            own = [x for who, x in zip(order, cells, strict=True) if who == entry.annotator]
            entry.values[question] = "\n".join(own) if isinstance(given, dict) else cells[n]
    for name, value in info.items():
        if re.fullmatch("annotators?.groups?", name) and len(_split(value)) == len(people):
            for who, group in zip(people, _split(value), strict=True):
                batch.attributes[who] = {"group": group}
        else:
            fields.setdefault(field_name(fold(name)), cell_text(value))
    with suppress(ValueError, TypeError):
        batch.questions["label"].points = [int(x) for x in item.get("soft_label", ())]
    batch.items[key] = fields
    batch.judgements += entries


def _split(value: Any) -> list[str]:
    if not isinstance(value, list):
        value = cell_text(value).split(",") if cell_text(value).strip() else []
    return [cell_text(x).strip() for x in value]


def _label(value: Any) -> str | tuple[str, ...]:
    return tuple(labels) if len(labels := _split(value)) > 1 else "".join(labels)


def _texts(text: Any) -> dict[str, str]:
    """A dialogue or a pair has its parts by name, in 2023 as JSON within a string."""
    if isinstance(text, str) and text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            text = json.loads(text)
    parts = text if isinstance(text, dict) else {"text": text}
    return {field_name(fold(name)) or "text": cell_text(part) for name, part in parts.items()}
