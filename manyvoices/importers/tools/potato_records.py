"""Brings the layouts of Potato's output, from versions 1 and 2, into one form."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

from manyvoices.errors import InputError
from manyvoices.files.json_records import JsonRecord, cell_text
from manyvoices.records import JSON
from manyvoices.tables.cells import is_missing_among_words, trimmed
from manyvoices.tables.table import Row, Table

# Version 1 keeps all marks together, whatever their schema.
_SPANS = "span_annotation"


class Span(NamedTuple):
    schema: str
    start: int
    end: int
    label: str
    quote: str | None


@dataclass
class Annotation:
    """One user's work on one instance."""

    place: str
    user: str
    instance: str
    text: str = ""
    by_model: bool = False
    # The value of each of the page's inputs that was filled, by its schema and its label.
    inputs: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    spans: list[Span] = field(default_factory=list)

    def fill(self, schema: str, label: str, value: Any) -> None:
        if not is_missing_among_words(text := cell_text(value)):
            self.inputs[schema][label] = text

    def mark(self, schema: str, span: JSON) -> None:
        label = span.get("annotation") or span.get("name") or span["label"]
        quote = span.get("span") or span.get("text")
        self.spans.append(Span(schema, span["start"], span["end"], cell_text(label), quote))


def from_row(table: Table, row: Row) -> Annotation:
    cells = row.cells
    user = trimmed(cells.get("user", cells.get("user_id", "")))
    found = Annotation(row.place, user, trimmed(cells["instance_id"]))
    found.text = cells.get("displayed_text", "")
    found.by_model = _is_model(cells.get("annotator_origin"))
    separator = ":::" if any(":::" in name for name in cells) else "."
    for name, cell in cells.items():
        schema, has_label, label = table.headings[name].partition(separator)
        if not (has_label and cell.strip()):
            continue
        if schema == _SPANS or label == "_spans":
            for span in _spans_in(cell):
                found.mark(schema, span)
        else:
            found.fill(schema, label, cell)
    return found


def from_record(file: str, record: JsonRecord) -> Iterator[Annotation]:
    values = record.values
    # A user's own file does not name them, but its folder does.
    user = cell_text(values.get("user_id", values.get("user", PurePath(file).parent.name)))
    if "instance_id_to_label_to_value" in values:
        yield from _from_user_state(user, values)
        return
    instance = cell_text(values["instance_id"] if "instance_id" in values else values["id"])
    found = Annotation(record.place, user, instance, cell_text(values.get("displayed_text")))
    found.by_model = _is_model(values.get("annotator_origin"))
    for schema, inputs in (values.get("label_annotations") or values.get("labels") or {}).items():
        for label, value in inputs.items() if isinstance(inputs, dict) else [("text_box", inputs)]:
            found.fill(schema, label, value)
    for schema, spans in (values.get("spans") or {_SPANS: values.get("span_annotations")}).items():
        for span in spans or ():
            found.mark(schema, span)
    yield found


def _from_user_state(user: str, state: JSON) -> Iterator[Annotation]:
    inputs, spans = (state.get(f"instance_id_to_{x}_to_value") or {} for x in ("label", "span"))
    for instance in inputs | spans:
        found = Annotation(f"instance {instance}", user, instance)
        found.by_model = _is_model((state.get("origin") or {}).get("kind"))
        for name, value in inputs.get(instance, ()):
            found.fill(name["schema"], name["name"], value)
        for span, _ in spans.get(instance, ()):
            found.mark(span["schema"], span)
        yield found


def _is_model(origin: str | None) -> bool:
    return bool(origin) and origin != "human"


def _spans_in(cell: str) -> Any:
    """Version 2 writes JSON, and version 1 prints a list of Python's."""
    try:
        return ast.literal_eval(cell) if cell.startswith("[{'") else json.loads(cell)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        raise InputError("a cell of spans is not a list.") from None
