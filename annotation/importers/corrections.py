"""The fields in which a lead corrects a preview, and the options that they amount to."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from manyvoices.errors import quoted
from manyvoices.importers.options import ATTRIBUTES, KINDS, LAYOUTS, LEFT_OUT, ImportOptions
from manyvoices.importers.roles import ROLES
from manyvoices.text.strings import fold

PER_FILE = "per-file"


class Corrections:
    """A field that the lead left as it was guessed says nothing, and is guessed again.

    So a new layout or another missing text changes the guesses that depend on it.
    """

    def __init__(self, sent: Mapping[str, str]) -> None:
        guessed = {}
        with suppress(ValueError, TypeError, RecursionError):
            guessed = dict(json.loads(sent.get("guesses", "")))
        self._sent = {name: value.replace("\r\n", "\n") for name, value in sent.items()}
        self._changed = {x: y for x, y in self._sent.items() if guessed.get(x) != y}
        for name in (x for x in sent if re.fullmatch(r"layout-\d+", x)):
            # The roles that were chosen for another layout do not carry over.
            if sent[name] != sent.get(f"shown-{name}", sent[name]):
                roles = f"role-{name.partition('-')[2]}-"
                self._changed = {x: y for x, y in self._changed.items() if not x.startswith(roles)}
        # Whoever changes one end of a scale has accepted the other.
        for name in [x for x in self._changed if re.match("(low|high)-", x)]:
            both = (f"{end}-{name.partition('-')[2]}" for end in ("low", "high"))
            self._changed |= {x: self.sent(x) for x in both}
        # The guess in each field of the page that is being made.
        self.guesses: dict[str, str] = {}
        self._shown: set[str] = set()
        # A field that makes no sense is read as if it were empty, and keeps the import waiting.
        self.problems: list[str] = []

    def show(self, part: str, file: int, about: str, guess: object) -> tuple[str, str]:
        """Returns a field's name and value. `about` is its column or question, if it has one."""
        name = f"{part}-{file}-{quote(about, safe='')}" if about else f"{part}-{file}"
        self._shown.add(name)
        if name not in self._changed:
            self.guesses[name] = str(guess)
        return name, self._changed.get(name, str(guess))

    @property
    def unshown(self) -> dict[str, str]:
        """What was said about questions that the page cannot show until an error is put right."""
        about_questions = (x for x in self._changed if re.match("(kind|order|low|high)-", x))
        return {name: self._changed[name] for name in about_questions if name not in self._shown}

    def sent(self, name: str) -> str:
        return self._sent.get(name, "")

    def options(self, file: int) -> ImportOptions:
        layout = self._changed.get(f"layout-{file}", "")
        kinds = self._by_name("kind", file, (*KINDS, LEFT_OUT))
        # A question that is no longer a scale keeps its fields until the page is drawn again.
        unordered = {name for name, kind in kinds.items() if kind not in ("scale", "number")}
        orders = {
            x: self._order(x, y)
            for x, y in self._by_name("order", file).items()
            if x not in unordered
        }
        ends = self._by_name("low", file).keys()
        scales = {name: self._ends(file, name) for name in ends - unordered}
        per_file = bool(self.sent(PER_FILE))
        return ImportOptions(
            layout=layout if layout in (*LAYOUTS, ATTRIBUTES) and not per_file else "",
            annotator_per_file=per_file or None,
            missing=_lines(self.sent(f"missing-{file}")),
            roles=self._by_name("role", file, ROLES),
            kinds=kinds,
            orders={x: order for x, order in orders.items() if order},
            scales={name: scale for name, scale in scales.items() if scale},
            previewed=True,
        )

    def _by_name(self, part: str, file: int, allowed: Collection[str] = ()) -> dict[str, str]:
        prefix = f"{part}-{file}-"
        return {
            unquote(name.removeprefix(prefix)): value
            for name, value in self._changed.items()
            if name.startswith(prefix) and (value in allowed or not allowed)
        }

    def _ends(self, file: int, question: str) -> list[int]:
        texts = [self.sent(f"{x}-{file}-{quote(question, safe='')}") for x in ("low", "high")]
        ends = [int(text) for text in texts if re.fullmatch(r"\s*-?[0-9]{1,9}\s*", text)]
        if len(ends) == 2 and ends[0] < ends[1]:
            return ends
        if any(texts):
            self.problems.append(f"Give {quoted(question)} two whole numbers, the lower first.")
        return []

    def _order(self, question: str, text: str) -> list[str]:
        if len(set(map(fold, words := _lines(text)))) == len(words) != 1:
            return words
        self.problems.append(f"Give {quoted(question)} two or more words, each of them once.")
        return []


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))
