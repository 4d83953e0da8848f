"""Overwrites an erased person's ids in text, and leaves ordinary words and numbers alone."""

import hashlib
import re
from collections.abc import Collection, Iterable
from typing import Any

from manyvoices.records import ItemRecord
from manyvoices.text.strings import fold

# An id with fewer characters than this cannot be told from any other word or number.
MIN_ID_LENGTH = 3
# From this length on, an id is found even where digits run on before or after it.
_LONG_ID = 16
# A JSON key of this form is the program's own, even if somebody's id is the same word.
_FIELD_NAME = re.compile("[a-z_]+")


def is_distinctive(name: str) -> bool:
    """Whether nobody would write it except as an id. Such an id is also found inside a word."""
    has_digit, has_letter = any(map(str.isdigit, name)), any(map(str.isalpha, name))
    if has_digit:
        return len(name) >= (6 if has_letter else 8)
    return "@" in name or len(name) >= _LONG_ID


def pattern_for(name: str) -> str:
    """Matches `worker1` in `myworker1x` but not in `worker12`, and `ann` not in `planning`."""
    spellings = "|".join(map(re.escape, dict.fromkeys([name, fold(name)])))
    before = after = ""
    if len(name) < _LONG_ID:
        # A number is part of a longer one in 12345, 1.234 and 1,234.
        before = r"(?<!\d)(?<!\d[.,])" if name[0].isdigit() else ""
        after = r"(?![.,]?\d)" if name[-1].isdigit() else ""
    inside_words = is_distinctive(name) or (name.isdigit() and len(name) >= 5)
    # Scripts from U+2E80 on, such as Chinese, put no spaces between words.
    letter = r"[^\W_\u2e80-\U0010ffff]"
    if not inside_words:
        before, after = f"{before}(?<!{letter})", f"{after}(?!{letter})"
    return f"{before}(?:{spellings}){after}"


def regex_for(name: str) -> re.Pattern[str]:
    return re.compile(pattern_for(name), re.IGNORECASE)


class IdMasks:
    """Replaces ids by masks of the same length, so that spans in the text keep their offsets.

    Each id has its own mask, so that two answers stay equal or different as they were.
    """

    def __init__(self, names: Collection[str], others: Iterable[str], seed: str) -> None:
        """`others` are the ids of people who stay. One of those may contain one of `names`."""
        self.names = sorted(names, key=lambda name: (-len(name), name))
        folded = {fold(name) for name in names}
        spared = [
            re.escape(other)
            for other in sorted(others, key=len, reverse=True)
            if fold(other) not in folded and any(name in fold(other) for name in folded)
        ]
        groups = [f"({pattern_for(name)})" for name in self.names]
        self._pattern = re.compile("|".join([*spared, *groups]) or "(?!)", re.IGNORECASE)
        self._seed = seed
        # Later stages refer to an answer by its fingerprint. This maps old ones to the masked ones.
        self.fingerprints: dict[str, str] = {}

    def text(self, text: str) -> str:
        for old, new in self.fingerprints.items():
            text = text.replace(old, new)
        return self._pattern.sub(self._mask, text)

    def value(self, value: Any) -> Any:
        """Masks every string in a JSON value. People's texts can be keys too."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {
                key if _FIELD_NAME.fullmatch(key) else self.text(key): self.value(inner)
                for key, inner in value.items()
            }
        if isinstance(value, list | tuple):
            return type(value)(map(self.value, value))
        return value

    def item(self, item: ItemRecord) -> ItemRecord:
        key, fields, private = self.value([item.key, item.fields, item.private])
        return ItemRecord(key, fields, private, item.media)

    def _mask(self, found: re.Match[str]) -> str:
        if found.lastindex is None:
            return found[0]
        # The letters follow from the id's place in the list, and so tell nothing of the id.
        drawn = hashlib.sha256(f"{self._seed} {found.lastindex}".encode()).digest()
        length = len(found[0])
        letters = "".join(chr(ord("a") + byte % 26) for byte in drawn[: min(4, length - 1)])
        return letters.center(length, "█")
