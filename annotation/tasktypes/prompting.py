"""Puts a protocol to a model, and reads its reply. Imports no Django.

A message is a list of parts: `{"text": …}`, or `{"image": …}` with a picture's stored name.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from manyvoices.errors import InputError, listed, quoted
from manyvoices.records import JSON, ItemRecord
from manyvoices.text.strings import storable

if TYPE_CHECKING:
    from annotation.tasktypes.base import TaskType

T = TypeVar("T", bound="TaskType")
STRING = {"type": "string"}
NO_SOUND = "this stage plays sounds, and a model can be sent only text and pictures."
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Prompter(ABC, Generic[T]):
    # Enough for a reply, in tokens.
    max_tokens = 1000
    # Each item is asked in this many orders, in turn.
    orders = 1

    def __init__(self, task: T) -> None:
        self.task = task

    def system(self, instructions: str) -> str:
        return "\n\n".join(filter(None, [instructions.strip(), *self.guidance()]))

    @abstractmethod
    def guidance(self) -> Iterator[str]:
        """The paragraphs after the instructions. They describe the reply, for any server."""

    @abstractmethod
    def schema(self) -> JSON:
        """A model writes the properties in this order."""

    def layout(self, item: ItemRecord, sample: int) -> Any:
        return self.task.draw_layout(item, Random(f"{item.key} {sample}"))

    def message(self, item: ItemRecord, layout: Any) -> list[JSON]:
        """Made from what a browser would get, and so from nothing private."""
        parts: list[JSON] = []
        for part in filter(None, self.parts(self.task.show(item.visible(""), layout))):
            if isinstance(part, str) and parts and "text" in parts[-1]:
                parts[-1]["text"] += f"\n\n{part}"
            else:
                parts.append({"text": part} if isinstance(part, str) else part)
        return parts

    @abstractmethod
    def parts(self, shown: JSON) -> Iterator[str | JSON]:
        """Paragraphs and pictures."""

    def read(self, item: ItemRecord, layout: Any, raw: str) -> Any:
        """The answer to store. Raises InputError with a cause, and after a colon its details."""
        fenced = _FENCED.fullmatch(raw.strip())
        try:
            said = json.loads(fenced[1] if fenced else raw)
        except (ValueError, RecursionError):
            raise InputError("Not JSON: the reply must be one JSON object alone.") from None
        try:
            if not (isinstance(said, dict) and storable(said)):
                raise InputError("the reply must be an object, with no NUL in its text.")
            return self.accept(item, layout, said)
        except InputError as error:
            raise InputError(f"Invalid: {error}") from None

    def accept(self, item: ItemRecord, layout: Any, said: JSON) -> Any:
        """Through the same checks as people's answers. Raises InputError."""
        return self.task.accept(item, layout, said)

    def output(self, answers: Sequence[JSON]) -> Any:
        """One item's samples as a system's output, for a type that takes outputs."""
        return None


def record_of(properties: JSON) -> JSON:
    """The schema of an object with exactly these properties."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | closed


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def field_parts(fields: Sequence[JSON]) -> Iterator[str | JSON]:
    """From `TabularTask.shown_fields`."""
    for field in fields:
        if field["as"] == "audio":
            raise InputError(NO_SOUND)
        text = field.get("text") or field.get("html", "")
        yield f"{field['label']}:\n{text}" if field["label"] else text
        if field["as"] == "image":
            yield {"image": field["url"]}


def entries(said: Any, names: Sequence[str]) -> list[dict[str, str]]:
    """Checks a list of objects that have a text under each of these names."""
    if isinstance(said, list) and all(
        isinstance(x, dict) and x.keys() == set(names) and all(type(x[y]) is str for y in x)
        for x in said
    ):
        return said
    raise InputError(f"{quoted(said)} is not a list of objects with the texts {listed(names)}.")


def key_named(name: Any, keys: dict[str, str]) -> str:
    """Like people, a model knows options and codes by their names, and not by their keys."""
    if not isinstance(name, str) or name not in keys:
        raise InputError(f"{quoted(name)} is not one of {listed(keys)}.")
    return keys[name]


def located(text: str, quotations: Sequence[tuple[str, str]]) -> list[JSON]:
    """Marks for pairs of a quotation and a label, which may be empty.

    Each takes the first place that its like have left, and whole words before parts of words.
    """
    marks: list[JSON] = []
    places: dict[tuple[str, str], Iterator[int]] = {}
    for words, label in quotations:
        if not words.strip() or words not in text:
            raise InputError(f"the quotation {quoted(words)} is not in the text.")
        if (words, label) not in places:
            whole = [x.start() for x in re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text)]
            anywhere = [x.start() for x in re.finditer(re.escape(words), text)]
            places[words, label] = iter(dict.fromkeys(whole + anywhere))
        if (start := next(places[words, label], None)) is None:
            raise InputError(f"{quoted(words)} is quoted more often than the text has it.")
        mark = {"start": start, "end": start + len(words), "text": words}
        marks.append(mark | ({"label": label} if label else {}))
    return marks
