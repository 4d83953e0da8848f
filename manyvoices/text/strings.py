"""The rules for comparing and storing people's text."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

# PostgreSQL cannot store a NUL, and half of a surrogate pair has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CANONICAL = json.JSONEncoder(ensure_ascii=False, sort_keys=True)


def fold(text: str) -> str:
    """The form in which two answers are the same: NFKC, case folded, spaces collapsed."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def is_rewording(one: str, other: str) -> bool:
    """Whether two texts differ only as a typing slip, capitals or punctuation would make them."""
    first, second = (re.findall(r"\w+", fold(text)) for text in (one, other))
    return len(first) == len(second) and all(
        a == b or (a.isalpha() and b.isalpha() and SequenceMatcher(None, a, b).ratio() >= 0.8)
        for a, b in zip(first, second, strict=True)
    )


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    """The groups of distinct texts that differ only in letter case, spaces or Unicode form."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        groups[fold(text).replace(" ", "")].append(text)
    return [group for group in groups.values() if len(group) > 1]


def storable(value: Any) -> bool:
    """Whether every string in a JSON value can be kept in either database."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            if _UNSTORABLE.search(value):
                return False
        elif isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
    return True


def made_storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def is_plain_json(value: Any) -> bool:
    """Whether JSON that no schema checks is storable, finite and not nested too deeply."""
    from pydantic_core import from_json, to_json

    try:
        return from_json(to_json(value), allow_inf_nan=False) == value and storable(value)
    except ValueError:
        return False


def canonical(value: Any) -> str:
    """JSON that is the same for equal values, with text left readable."""
    return _CANONICAL.encode(value)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def counted(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * size:
            return counted(round(seconds / size), unit)
    return counted(round(max(seconds, 0), 1 if seconds < 10 else 0), "second")
