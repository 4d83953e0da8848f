"""Reads JSON and JSON Lines as one thing: a series of objects."""

import json
import re
from dataclasses import dataclass
from typing import Any

from projects.errors import InputError, quoted
from projects.files.source import Source
from projects.text import storable

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Record:
    place: str
    values: dict[str, Any]


def is_json(source: Source) -> bool:
    if source.is_workbook:
        return False
    named = source.name.lower().endswith((".json", ".jsonl"))
    return named or bool(re.match(r"\s*(\{|\[\s*[{\]])", source.text()))


def read_records(source: Source) -> list[Record]:
    """The objects of a JSON array, of JSON Lines, or of objects that simply follow each other."""
    if source.is_workbook:
        raise source.error("is a workbook or an archive, but JSON or JSON Lines is needed.")
    text = source.text()
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    records: list[Record] = []
    position, line = 0, 1
    while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
        line += text.count("\n", position, start)
        place = f"line {line}"
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise source.error(f"is not valid JSON: {error.msg}.", where) from None
        except RecursionError:
            raise source.error("is nested too deeply.", place) from None
        except (InputError, ValueError) as error:
            raise source.error(str(error), place) from None
        line += text.count("\n", start, position)

        many = isinstance(value, list)
        for number, each in enumerate(value if many else [value], 1):
            place = f"record {number}" if many else place
            if not isinstance(each, dict):
                raise source.error(f"expected an object, but found {quoted(each)}.", place)
            if not storable(each):
                raise source.error("holds a NUL or half of a Unicode surrogate pair.", place)
            records.append(Record(place, each))
    return records


def cell_text(value: Any) -> str:
    """A JSON or spreadsheet value as the text that a CSV file would hold."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise InputError(f"the key {quoted(key)} appears twice in one object.")
        values[key] = value
    return values
