"""Masks the values that go into an export, and lists what it masked."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from annotation.privacy.known_ids import lowered
from annotation.privacy.masker import Masker
from annotation.privacy.patterns import PLATFORM_ID, SensitiveSpan
from manyvoices.records import JSON

MOST_LISTED = 1000
# A table, a stage and an item.
Place = tuple[str, str, str]
# The tables whose text the team supplied, as opposed to what annotators typed.
_SUPPLIED = ("items", "outputs", "protocols", "snapshots")


@dataclass(frozen=True)
class SensitiveText:
    kind: str
    text: str
    # Where it was first seen.
    place: Place
    masked: bool


class Redactor:
    def __init__(self, masker: Masker | None = None, redact: bool = True) -> None:
        """Without `redact` it only lists what it finds."""
        self._masker, self._redact = masker or Masker(), redact
        # Whether each text that might be an id is masked. It is masked everywhere or nowhere, so
        # that answers still match the items that they quote and the items derived from them.
        self._doubtful: dict[str, bool] = {}
        self._seen: set[str] = set()
        self._counts: Counter[tuple[str, str]] = Counter()
        self.sightings: dict[str, SensitiveText] = {}
        self.unlisted = 0
        self.changed = False

    def value(self, value: Any, place: Place | None) -> Any:
        """Masks every text in a value. Without a `place`, what is found in it is not listed."""
        if isinstance(value, str):
            found = self._masker.find(value)
            return self._text(value, found, place) if found else value
        if isinstance(value, dict):
            return {self.value(k, None): self.value(v, place) for k, v in value.items()}
        return [self.value(x, place) for x in value] if isinstance(value, list | tuple) else value

    def totals(self) -> list[JSON]:
        """How many different texts were masked. Unlike the texts, these can be published."""
        counts = sorted(self._counts.items()) if self._redact else []
        return [{"table": table, "kind": kind, "texts": n} for (table, kind), n in counts]

    def _text(self, text: str, findings: list[SensitiveSpan], place: Place | None) -> str:
        typed, hidden = bool(place and place[0] not in _SUPPLIED), []
        for each in findings:
            found = text[each.start : each.end]
            if each.certain or self._doubtful.setdefault(lowered(found), typed):
                hidden.append(each)
                if place:
                    self._list(each.kind, found, place)
                if each.kind == PLATFORM_ID:  # Derived items hold it in small letters.
                    self._masker.known.add(found)
        if not (hidden and self._redact):
            return text
        self.changed = True
        return self._masker.masked(text, hidden)

    def _list(self, kind: str, text: str, place: Place) -> None:
        if lowered(text) in self._seen:
            return
        self._seen.add(lowered(text))
        self._counts[place[0], kind] += 1
        if len(self.sightings) < MOST_LISTED:
            self.sightings[text] = SensitiveText(kind, text, place, self._redact)
        else:
            self.unlisted += 1
