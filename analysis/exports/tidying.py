"""From an item's answers to its codings, distributions and final labels. Imports no Django."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from analysis.agreement.variables import variable_names
from annotation.records import JSON, ItemRecord, StageRecord
from annotation.tasktypes import TASK_TYPES
from projects.files.records import cell_text
from projects.text import canonical


class Value(NamedTuple):
    unit: str
    variable: str
    level: str
    text: str
    # What it adds to a distribution: itself, a set's members, or its marks.
    members: tuple[str, ...]


class Tidier:
    def __init__(self, type_: str, protocols: Sequence[JSON]) -> None:
        self.kinds = [TASK_TYPES[type_](settings) for settings in protocols]
        self._names = variable_names(StageRecord("", type_, [], [], protocols=protocols))

    def values(self, item: ItemRecord, version: int, answer: JSON) -> list[Value]:
        """A merged code is read as what it became, as in the results."""
        found = []
        for x in self.kinds[version - 1].codings(item, self.kinds[-1].carry(answer)):
            if x.level == "set":
                text = "|".join(members := tuple(x.value))
            elif x.level == "span":
                text, members = canonical(x.value), tuple(map(canonical, x.value))
            else:
                text = x.value if isinstance(x.value, str) else cell_text(x.value)
                members = (text,)
            found.append(Value(x.unit, self._names[version, x.variable], x.level, text, members))
        return found


def summed_up(
    given: Sequence[Value], ruled: Sequence[Value]
) -> Iterator[tuple[tuple[str, str], list[tuple[Any, ...]], tuple[Any, ...] | None]]:
    """For each unit and variable: its values with their counts, and its final label.

    Free text has neither, nor has a partition, whose names mean nothing outside one judgement.
    """
    groups: dict[tuple[str, str], list[Value]] = {}
    for value in given:
        groups.setdefault(value[:2], []).append(value)
    experts = {value[:2]: value for value in ruled}
    for place in {**groups, **experts}:
        own = groups.get(place, [])
        if (level := (own or [experts[place]])[0].level) in ("text", "partition"):
            continue
        n, counts = len(own), Counter([member for value in own for member in value.members])
        ranked = sorted(counts.items(), key=lambda x: (-x[1], x[0]))
        shares = [(text, count, n, count / n) for text, count in ranked]
        label = (
            (experts[place].text, "expert", False)
            if place in experts
            else _label(level, own, ranked)
        )
        yield place, shares, label and (*label, n)


def _label(
    level: str, own: list[Value], ranked: list[tuple[str, int]]
) -> tuple[str, str, bool] | None:
    if level == "span":
        return None
    if level == "set":
        members = sorted(text for text, count in ranked if 2 * count > len(own))
        return "|".join(members), "majority", any(2 * count == len(own) for _, count in ranked)
    if level == "nominal":
        return ranked[0][0], "majority", len(ranked) > 1 and ranked[1][1] == ranked[0][1]
    return cell_text(median([float(value.text) for value in own])), "median", False
