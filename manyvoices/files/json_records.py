"""Reads JSON and JSON Lines as one thing: a series of objects."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from manyvoices.errors import InputError, quoted
from manyvoices.files.json_size import check_json_size
from manyvoices.files.limits import MAX_NESTING, PYTHON_LIMIT, TOO_DEEP, UNSTORABLE
from manyvoices.files.source import Source
from manyvoices.text.strings import storable

_SPACE = re.compile(r"\s*")
_LOOKS_LIKE_JSON = re.compile(rb"(```\w*)?\s*(\{\s*(?:[\"'}]|$)|\[\s*[{\]])")
# The bytes of a byte-order mark, and those that UTF-16 and UTF-32 put between ASCII letters.
_PADDING = b"\0\xef\xbb\xbf\xfe\xff"


@dataclass(frozen=True, slots=True)
class JsonRecord:
    place: str
    values: dict[str, Any]


class _Number(str):
    """A JSON number as it was written."""


def is_json(source: Source) -> bool:
    if source.is_binary:
        return False
    named = source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return named or bool(_LOOKS_LIKE_JSON.match(source.content[:4096].translate(None, _PADDING)))


def read_records(source: Source) -> list[JsonRecord]:
    """The objects of a JSON array, of JSON Lines, or of objects that simply follow each other.

    The rows of a Parquet file or a data frame are records too.
    """
    if source.is_columnar:
        from manyvoices.files.columnar import read_columnar
        from manyvoices.files.frames import plain

        rows = enumerate(read_columnar(source).to_pylist(), 1)
        return [_checked(source, f"row {number}", plain(row), True) for number, row in rows]
    return list(_records(source, None))


def first_record(source: Source) -> dict[str, Any] | None:
    """Parses no more than it must. It gives None for a fault, which `read_records` would name."""
    size = 2**16
    while True:
        head = source.utf8[:size].decode(errors="ignore").lstrip().removeprefix("[").lstrip()
        if not head.startswith("{"):
            return None
        with suppress(ValueError, RecursionError):
            record: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(head)[0]
            return record
        if size >= len(source.utf8):
            return None
        if size == 2**16:
            check_json_size(source)
        size *= 16


def verbatim_records(source: Source) -> Iterator[JsonRecord]:
    """Like `read_records`, but numbers stay text, exactly as the file writes them."""
    return _records(source, _Number)


def _records(source: Source, number: Callable[[str], str] | None) -> Iterator[JsonRecord]:
    if source.is_binary:
        raise source.error("is a workbook or an archive, but JSON or JSON Lines is needed.")
    check_json_size(source)
    text = source.text()
    # Without `strict`, a tab or another control character may stand unescaped in a string.
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=number,
        parse_int=number,
        parse_constant=number,
        strict=False,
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
            raise source.error(TOO_DEEP, place) from None
        except InputError as error:
            raise source.error(str(error), place) from None
        except ValueError:
            raise source.error("holds a number with too many digits.", place) from None
        line += text.count("\n", start, position)

        many = isinstance(value, list)
        count += len(value) if many else 1
        PYTHON_LIMIT.check(source, count, 1)
        # The text has been checked, so only an escape can stand for an unstorable character.
        escapes = text.find("\\u", start, position) >= 0
        for index, record in enumerate(value if many else [value], 1):
            yield _checked(source, f"record {index}" if many else place, record, escapes)


def _checked(source: Source, place: str, record: Any, may_be_unstorable: bool) -> JsonRecord:
    if not isinstance(record, dict):
        raise source.error(f"expected an object, but found {quoted(record)}.", place)
    if _depth(record) > MAX_NESTING:
        raise source.error(TOO_DEEP, place)
    if may_be_unstorable and not storable(record):
        raise source.error(UNSTORABLE, place)
    return JsonRecord(place, record)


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
    if isinstance(value, list | dict):
        return _json(value)
    return "" if isinstance(value, _Number) and value == "NaN" else cell_text(value)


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
