"""Finds what could identify somebody in free text, and masks it. Imports no Django.

A mask is as long as what it hides, so marks keep their offsets. Equal texts get equal masks.
"""

import hmac
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

MOST_LISTED = 1000
_LOOKS = re.compile(
    r"""(?<![\w.+-])(?P<address>[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5})
    |(?<![0-9A-Za-z])(?P<id>[0-9a-fA-F]{24}|[0-9A-F]{32}|[Aa](?=[A-Za-z]*[0-9])(?:[0-9A-Z]{11,20}))
        (?![0-9A-Za-z])
    |(?<![0-9A-Za-z.,/+-])(?P<phone>\+?\(?\d[\d ().-]{7,18}\d)(?![0-9A-Za-z]|[.,]\d)""",
    re.VERBOSE,
)
KINDS = {"address": "an e-mail address", "id": "a platform's id", "phone": "a phone number"}
_WORD = re.compile(r"[0-9A-Za-z][0-9A-Za-z._@+-]{6,}[0-9A-Za-z]")
# Text without this holds nothing of the above.
_HINT = re.compile(r"@|\d[\d ().-]{7}|\d[A-Za-z]|[A-Za-z][\d._+-]+[0-9A-Za-z]|[A-Za-z]\d")


@dataclass(frozen=True)
class Sighting:
    kind: str
    text: str
    # The table, stage and item where it was first seen.
    place: tuple[str, str, str]
    masked: bool


class Mask:
    def __init__(self, secrets: Collection[str] = (), redact: bool = False, salt: str = "") -> None:
        """`secrets` are always masked, unless they could as well be an ordinary word."""
        self._secrets = {x.lower() for x in secrets if _WORD.fullmatch(x) and not x.isalpha()}
        self._redact, self._salt = redact, salt.encode()
        self._redacted: set[str] = set()
        self.sightings: dict[str, Sighting] = {}
        self.unlisted = 0
        self.changed = False

    def concerns(self, text: str) -> bool:
        return bool(_HINT.search(text))

    def value(self, value: Any, place: tuple[str, str, str] | None) -> Any:
        """With no `place`, only what was masked before is, as the value is derived from that."""
        if isinstance(value, str):
            return self._text(value, place) if _HINT.search(value) else value
        if isinstance(value, dict):
            return {self.value(k, None): self.value(v, place) for k, v in value.items()}
        return [self.value(x, place) for x in value] if isinstance(value, list | tuple) else value

    def _text(self, text: str, place: tuple[str, str, str] | None) -> str:
        def known(found: re.Match[str]) -> str:
            if (lower := found[0].lower()) in self._secrets:
                self._see("an id or link that this study knows", found[0], place, True)
            elif lower not in self._redacted:
                return found[0]
            return self._masked(found[0])

        def alike(found: re.Match[str]) -> str:
            if found.lastgroup == "phone" and not _is_phone(found[0]):
                return found[0]
            if place:
                self._see(KINDS[str(found.lastgroup)], found[0], place, self._redact)
                if self._redact:
                    self._redacted.add(found[0].lower())
            return self._masked(found[0]) if found[0].lower() in self._redacted else found[0]

        return _LOOKS.sub(alike, _WORD.sub(known, text))

    def _see(self, kind: str, text: str, place: tuple[str, str, str] | None, masked: bool) -> None:
        if place and (text in self.sightings or len(self.sightings) < MOST_LISTED):
            self.sightings.setdefault(text, Sighting(kind, text, place, masked))
        elif place:
            self.unlisted += 1

    def _masked(self, text: str) -> str:
        self.changed = True
        tag = hmac.digest(self._salt, text.lower().encode(), "sha256")[:4]
        return "".join(chr(97 + x % 26) for x in tag).center(len(text), "█")


def _is_phone(text: str) -> bool:
    """And not a date, a decimal, a range of years or a row of small numbers."""
    groups = re.findall(r"\d+", text)
    other = re.match(r"\d{4}[-. ]\d\d[-. ]\d\d\b|\d\d?[-.]\d\d?[-.]\d{4}\b|\d+\.\d+$", text)
    return 9 <= len("".join(groups)) <= 15 and len(groups) <= 6 and not other
