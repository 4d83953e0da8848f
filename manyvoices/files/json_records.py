"""Reads JSON and JSON Lines as one thing: a series of objects."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from manyvoices.errors import InputError, quoted
from manyvoices.files.limits import MAX_NESTING, UNSTORABLE, check_size
from manyvoices.files.source import Source
from manyvoices.text.strings import storable

_SPACE = re.compile(r"\s*")
_TOO_DEEP = f"is nested too deeply: the limit is {MAX_NESTING} levels."


@dataclass(frozen=True, slots=True)
class JsonRecord:
    place: str
    values: dict[str, Any]


class _Number(str):
    """A JSON number as it was written."""


def is_json(source: Source) -> bool:
    if source.is_workbook:
        return False
    named = source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return named or bool(re.match(r"\s*(\{\s*(?:[\"'}]|$)|\[\s*[{\]])", source.text()))


def read_records(source: Source) -> list[JsonRecord]:
    """The objects of a JSON array, of JSON Lines, or of objects that simply follow each other."""
    return list(_records(source, None))


def verbatim_records(source: Source) -> Iterator[JsonRecord]:
    """Like `read_records`, but numbers stay text, exactly as the file writes them."""
    return _records(source, _Number)


def _records(source: Source, number: Callable[[str], str] | None) -> Iterator[JsonRecord]:
    if source.is_workbook:
        raise source.error("is a workbook or an archive, but JSON or JSON Lines is needed.")
    text = source.text()
    # This refuses overlong JSON Lines without parsing them.
    check_size(source, text.count("\n{") + text.startswith("{"), 1)
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=number, parse_int=number, parse_constant=number
    )
    position, line, count = 0, 1, 0
    while (space := _SPACE.match(text, position)) and (start := space.end()) < len(text):
        line += text.count("\n", position, start)
        place = f"line {line}"
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise source.error(f"is not valid JSON: {error.msg}.", where) from None
        except RecursionError:
            raise source.error(_TOO_DEEP, place) from None
        except InputError as error:
            raise source.error(str(error), place) from None
        except ValueError:
            raise source.error("holds a number with too many digits.", place) from None
        line += text.count("\n", start, position)

        many = isinstance(value, list)
        count += len(value) if many else 1
        check_size(source, count, 1)
        # The text has been checked, so only an escape can stand for an unstorable character.
        escapes = text.find("\\u", start, position) >= 0
        for index, record in enumerate(value if many else [value], 1):
            place = f"record {index}" if many else place
            if not isinstance(record, dict):
                raise source.error(f"expected an object, but found {quoted(record)}.", place)
            if _depth(record) > MAX_NESTING:
                raise source.error(_TOO_DEEP, place)
            if escapes and not storable(record):
                raise source.error(UNSTORABLE, place)
            yield JsonRecord(place, record)


def cell_text(value: Any) -> str:
    """A JSON or spreadsheet value as the text that a CSV file would hold."""
    if value is None:
        return ""
    if isinstance(value, str):
        return str(value).replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def verbatim_cell_text(value: Any) -> str:
    """The cell for a value of `verbatim_records`."""
    return _json(value) if isinstance(value, list | dict) else cell_text(value)


def _json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(k)}: {_json(v)}" for k, v in value.items()) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _depth(record: dict[str, Any]) -> int:
    level: list[Any] = [record]
    depth = 0
    while level:
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if isinstance(value, (list, dict))]
        depth += 1
    return depth


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise InputError(f"the key {quoted(key)} appears twice in one object.")
        values[key] = value
    return values
