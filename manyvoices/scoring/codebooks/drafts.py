"""Turns the codes in a file, which may lack keys and repeat names, into valid ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from manyvoices.errors import listed, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.codebooks.codes import Code, check_codes
from manyvoices.settings_schema import InvalidSettings, SettingConflict, validated
from manyvoices.tables.label_sets import MOST_CODES, NONE
from manyvoices.text.strings import fold

TOO_MANY = f"has more than {MOST_CODES:,} codes."
_LONGEST = 200
# A name this long is still short enough once a number is added.
_STEM = _LONGEST - len(f" ({MOST_CODES})")


@dataclass
class CodeDraft:
    place: str
    label: str
    # Other fields of a code. Those that are empty take their defaults.
    values: dict[str, Any]
    key: str = ""
    retired: bool = False
    # These are indices of other drafts.
    parent: int | None = None
    into: list[int] = field(default_factory=list)


def codes_from_drafts(
    source: Source, drafts: Sequence[CodeDraft], feedback: ProgressReporter
) -> list[Code]:
    if not drafts:
        raise source.error("holds no codes.")
    refuse([str(source.error("the code has no name.", x.place)) for x in drafts if not x.label])
    changes = {
        "these names were shortened, and stand whole in the definitions": _shorten(drafts),
        "codes side by side had the same name, so these were numbered": _number_namesakes(drafts),
        "these colours are not like '#0072b2', and were left out": _clean_colours(drafts),
    }
    for what, changed in changes.items():
        if changed:
            feedback.note(f"{source.name}: {what}: {listed(dict.fromkeys(changed))}.")
    _give_keys(drafts)
    codes, problems = [], []
    for draft in drafts:
        values = {name: x for name, x in draft.values.items() if x != ""} | {
            "label": draft.label,
            "key": draft.key,
            "retired": draft.retired,
            "parent": "" if draft.parent is None else drafts[draft.parent].key,
            "into": [drafts[n].key for n in draft.into],
        }
        try:
            codes.append(validated(Code, values))
        except InvalidSettings as error:
            problems += [str(source.error(x.sentence, draft.place)) for x in error.faults]
    refuse(problems)
    try:
        return list(check_codes(codes))
    except SettingConflict as error:
        raise source.error(f"{error}.", drafts[int(error.within[0])].place) from None


def _shorten(drafts: Sequence[CodeDraft]) -> list[str]:
    long = [x for x in drafts if len(x.label) > _LONGEST]
    for draft in long:
        draft.values["definition"] = f"{draft.label}\n\n{draft.values.get('definition', '')}"
        draft.label = f"{draft.label[: _STEM - 1]}…"
    return [x.label for x in long]


def _number_namesakes(drafts: Sequence[CodeDraft]) -> list[str]:
    below, changed = defaultdict[int | None, list[CodeDraft]](list), []
    for draft in (x for x in drafts if not x.retired):
        below[draft.parent].append(draft)
    for siblings in below.values():
        taken, seen = {fold(x.label) for x in siblings}, set()
        for draft in siblings:
            if fold(draft.label) in seen:
                draft.label = _unused(draft.label, taken)
                changed.append(draft.label)
            seen.add(fold(draft.label))
    return changed


def _clean_colours(drafts: Sequence[CodeDraft]) -> list[str]:
    unread = []
    for draft in drafts:
        given = draft.values.pop("colour", "").strip()
        if found := re.fullmatch("#?((?:[0-9a-f]{3}){1,2})", given, re.I):
            draft.values["colour"] = f"#{found[1]}"
        elif given:
            unread.append(given)
    return unread


def _give_keys(drafts: Sequence[CodeDraft]) -> None:
    """Prefixes all namesakes with their parents' names, so that reordering a file swaps no keys."""
    taken = {fold(x.key) for x in drafts} | {NONE}
    times = Counter(fold(x.label) for x in drafts)
    # A name that is a legal key has the first claim to it.
    for draft in sorted((x for x in drafts if not x.key), key=lambda x: "|" in x.label):
        name = draft.label
        if times[fold(name)] > 1 and draft.parent is not None:
            name = f"{drafts[draft.parent].label[:40]}/{name}"
        draft.key = _unused(name.replace("|", "/"), taken)


def _unused(name: str, taken: set[str]) -> str:
    """Returns the name, with a number if it is taken, and adds the result to `taken`."""
    names = (f"{name[:_STEM]} ({n})" if n > 1 else name for n in count(1))
    found = next(x for x in names if fold(x) not in taken)
    taken.add(fold(found))
    return found
