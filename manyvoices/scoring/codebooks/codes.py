"""A codebook, and how it reads what was coded under an earlier version."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, model_validator

from manyvoices.errors import quoted, suggestion
from manyvoices.settings_schema import OneOrMore, SettingConflict, Settings, setting
from manyvoices.tables.label_sets import NONE
from manyvoices.text.strings import fold

MOST_DEPTH = 10
MOST_SUCCESSIONS = 100
# These are Okabe and Ito's colours, which colour-blind people can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7a00")


def _key(value: str) -> str:
    if "|" in value or value == NONE or value != value.strip():
        raise ValueError(f"a key cannot hold |, be {NONE}, or have spaces around it")
    return value


def _label(value: str) -> str:
    if not fold(value):
        raise ValueError("it cannot be empty")
    return " ".join(value.split())


def _colour(value: str) -> str:
    if not re.fullmatch(r"(#([0-9a-f]{3}){1,2})?", value := value.strip().lower()):
        raise ValueError("it must be like '#0072b2', in quotation marks in a study file")
    return "#" + "".join(x * 2 for x in value[1:]) if len(value) == 4 else value


def _hotkey(value: str) -> str:
    if not re.fullmatch("[1-9a-z]?", value := value.strip().lower()):
        raise ValueError("it must be one letter from a to z, or one digit from 1 to 9")
    return value


Text = Annotated[str, BeforeValidator(lambda x: "" if x is None else x), AfterValidator(str.strip)]


class Code(Settings):
    """Answers hold the key, so all else can change."""

    label: Annotated[str, AfterValidator(_label)] = setting(..., "Name", max_length=200)
    key: Annotated[str, AfterValidator(_key)] = setting(..., "Key", min_length=1, max_length=250)
    parent: Text = setting("", "The key of the code above it")
    definition: Text = setting("", "Definition", max_length=10_000)
    use_when: Text = setting("", "Use it when", max_length=10_000)
    not_when: Text = setting("", "Do not use it when", max_length=10_000)
    examples: OneOrMore = setting([], "Examples", max_length=50)
    colour: Annotated[Text, AfterValidator(_colour)] = setting("", "Colour")
    hotkey: Annotated[Text, AfterValidator(_hotkey)] = setting("", "Hotkey")
    codable: bool = setting(True, "False for a heading, which only groups other codes")
    retired: bool = setting(False, "No longer offered")
    into: OneOrMore = setting([], "The code that it was merged into, or those it was split into")
    guid: Text = setting("", "Its identifier in other programs", max_length=100)

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, value: Any) -> Any:
        value = value if isinstance(value, dict) else {"label": value}
        return {"key": value.get("label"), "label": value.get("key")} | value

    @property
    def offered(self) -> bool:
        return self.codable and not self.retired


def _flat(values: Any) -> Any:
    """Flattens the `codes` that a study file may nest within a code."""

    def walk(entries: list[Any], parent: Any) -> Iterator[Any]:
        for entry in entries:
            if isinstance(entry, Code):
                yield entry
                continue
            fields = dict(entry) if isinstance(entry, dict) else {"label": entry}
            below = fields.pop("codes") if isinstance(fields.get("codes"), list) else []
            yield fields | ({"parent": parent} if parent else {})
            yield from walk(below, fields.get("key", fields.get("label")))

    return list(walk(values, "")) if isinstance(values, list) else values


def check_codes(codes: Sequence[Code]) -> Sequence[Code]:
    """Raises SettingConflict, with the index of the code that is at fault."""
    by_key: dict[str, Code] = {}
    for number, code in enumerate(codes):
        if by_key.setdefault(code.key, code) is not code:
            raise SettingConflict(f"two codes have the key {quoted(code.key)}", number)
    names, hotkeys = set(), set()
    for number, code in enumerate(codes):
        name = quoted(code.label)
        for key in [*filter(None, [code.parent]), *code.into]:
            if key not in by_key:
                hint = suggestion(key, by_key).rstrip(".")
                raise SettingConflict(
                    f"{name} names {quoted(key)}, which is no code. {hint}", number
                )
        if code.into and not code.retired:
            raise SettingConflict(f"{name} has 'into', so it must be retired", number)
        if code.retired:
            continue
        if code.parent and by_key[code.parent].retired:
            raise SettingConflict(f"{name} is below a code that is retired", number)
        if (code.parent, fold(code.label)) in names:
            raise SettingConflict(f"two codes side by side are named {name}", number)
        if code.hotkey and code.hotkey in hotkeys:
            raise SettingConflict(f"two codes have the hotkey {code.hotkey!r}", number)
        names.add((code.parent, fold(code.label)))
        hotkeys.add(code.hotkey)
    for number, code in enumerate(codes):
        if not _terminates(code, by_key, MOST_DEPTH, lambda x: [x.parent] if x.parent else []):
            cause = f"is below itself, or over {MOST_DEPTH} levels deep"
            raise SettingConflict(f"{quoted(code.label)} {cause}", number)
        if not _terminates(code, by_key, MOST_SUCCESSIONS, lambda x: x.into):
            cause = f"leads back to itself through 'into', or on for over {MOST_SUCCESSIONS} steps"
            raise SettingConflict(f"{quoted(code.label)} {cause}", number)
    return codes


def _terminates(code: Code, by_key: dict[str, Code], most: int, onward: Any) -> bool:
    keys = {code.key}
    for _ in range(most):
        if not (keys := {each for key in keys for each in onward(by_key[key])}):
            return True
    return False


CodeList = Annotated[list[Code], BeforeValidator(_flat), AfterValidator(check_codes)]


@dataclass(frozen=True)
class CodeReading:
    """Codes that were given under some version, in the terms of a later one."""

    present: frozenset[str]
    # The codes that a given code has since been split into.
    undecided: frozenset[str] = frozenset()
    # The codes that the coder was not offered.
    unoffered: frozenset[str] = frozenset()

    def value(self, family: frozenset[str]) -> bool | None:
        """Whether any of these codes applies, if that is known."""
        if family & self.present:
            return True
        return None if family & self.undecided or family <= self.unoffered else False


class Codebook:
    def __init__(self, codes: Sequence[Code]) -> None:
        self.codes = {code.key: code for code in codes}
        self._heirs: dict[str, frozenset[str]] = {}

    @cached_property
    def tree(self) -> list[tuple[Code, int]]:
        """The codes in use with their depths, each before its children."""
        below: dict[str, list[Code]] = {}
        for code in (x for x in self.codes.values() if not x.retired):
            below.setdefault(code.parent, []).append(code)

        def walk(parent: str, depth: int) -> Iterator[tuple[Code, int]]:
            for code in below.get(parent, []):
                yield code, depth
                yield from walk(code.key, depth + 1)

        return list(walk("", 0))

    @cached_property
    def offered(self) -> dict[str, str]:
        """The name of each code that can be given, by its key."""
        return {code.key: self.name(code.key) for code, _ in self.tree if code.offered}

    @cached_property
    def families(self) -> dict[str, frozenset[str]]:
        """For each code, the keys that count for it: its own and its descendants', if offered."""
        found: dict[str, set[str]] = {code.key: set() for code, _ in self.tree}
        for key in self.offered:
            for above in self.path(key):
                found[above.key].add(key)
        return {key: frozenset(members) for key, members in found.items() if members}

    @cached_property
    def _namesakes(self) -> set[str]:
        labels = sorted(fold(code.label) for code, _ in self.tree)
        return {a for a, b in pairwise(labels) if a == b}

    def path(self, key: str) -> list[Code]:
        code = self.codes[key]
        return [*self.path(code.parent), code] if code.parent else [code]

    def name(self, key: str) -> str:
        """Returns a code's label, after its ancestors' if another code has the same label."""
        if key not in self.codes:
            return key
        path = self.path(key)
        shown = path if fold(path[-1].label) in self._namesakes else path[-1:]
        return " › ".join(code.label for code in shown)

    def colour(self, key: str) -> str:
        """Returns the code's colour, else its nearest ancestor's, else a default for its root."""
        path = self.path(key)
        own = next((code.colour for code in reversed(path) if code.colour), "")
        tops = (code.key for code in self.codes.values() if not code.parent)
        return own or COLOURS[list(tops).index(path[0].key) % len(COLOURS)]

    def heirs(self, key: str) -> frozenset[str]:
        """Returns the codes that it has become. An empty key stands for a part that was retired."""
        if key not in self._heirs:
            into = self.codes[key].into if key in self.codes else []
            later = frozenset(heir for each in into for heir in self.heirs(each))
            self._heirs[key] = later or frozenset([key if key in self.offered else ""])
        return self._heirs[key]

    def heir(self, key: str) -> str:
        """Returns the one code that it is now read as, or "" if there is no single one."""
        return next(iter(heirs)) if len(heirs := self.heirs(key)) == 1 else ""

    def after_merges(self, key: str) -> str:
        """Returns the last code that it was merged into, even if that was then split or retired."""
        into = self.codes[key].into if key in self.codes else []
        return self.after_merges(into[0]) if len(into) == 1 else key

    def in_order(self, keys: Iterable[str]) -> list[str]:
        wanted = set(keys)
        return [key for key in self.offered if key in wanted]

    def unoffered_by(self, earlier: "Codebook") -> frozenset[str]:
        return frozenset(self.offered).difference(*map(self.heirs, earlier.offered))

    def read(self, keys: Sequence[str], unoffered: frozenset[str] = frozenset()) -> CodeReading:
        present = frozenset(map(self.heir, keys)) - {""}
        possible = frozenset[str]().union(*map(self.heirs, keys)) - {""}
        return CodeReading(present, possible - present, unoffered)
