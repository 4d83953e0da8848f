"""A pyramid of content units, and a candidate summary marked against one.

Offsets count Unicode code points, in one reference or in the candidate.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypedDict

from manyvoices.records import StoredSpan
from manyvoices.text.segmentation import Parts
from manyvoices.text.strings import digest, is_rewording


class StoredContributor(TypedDict):
    reference: int
    parts: list[StoredSpan]


class StoredUnit(TypedDict):
    key: str
    label: str
    contributors: list[StoredContributor]


class StoredPyramid(TypedDict):
    units: list[StoredUnit]


class StoredPiece(TypedDict):
    unit: str | None
    parts: list[StoredSpan]


class StoredMarking(TypedDict):
    pieces: list[StoredPiece]


def merge_overlaps(stretches: Iterable[tuple[int, int]]) -> Parts:
    parts: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        if parts and start < parts[-1][1]:
            start, end = parts[-1][0], max(parts.pop()[1], end)
        parts.append((start, end))
    return tuple(parts)


def quote(text: str, parts: Parts) -> str:
    return " … ".join(text[start:end] for start, end in parts)


def parts_json(text: str, parts: Parts) -> list[StoredSpan]:
    return [{"start": start, "end": end, "text": text[start:end]} for start, end in parts]


def parts_from(stored: Sequence[StoredSpan]) -> Parts:
    return merge_overlaps((part["start"], part["end"]) for part in stored)


@dataclass(frozen=True)
class Contributor:
    # Its place among the pyramid's references. Each contributes to a unit once.
    reference: int
    parts: Parts


@dataclass(frozen=True)
class Unit:
    key: str
    label: str
    # This is empty for a unit from a plain list.
    contributors: Sequence[Contributor] = ()

    @property
    def weight(self) -> int:
        return len(self.contributors) or 1


@dataclass(frozen=True)
class Pyramid:
    references: Sequence[str]
    units: Sequence[Unit]

    @classmethod
    def from_answer(cls, references: Sequence[str], stored: StoredPyramid) -> Self:
        def unit(stored_unit: StoredUnit) -> Unit:
            contributors = [
                Contributor(x["reference"], parts_from(x["parts"]))
                for x in stored_unit["contributors"]
            ]
            return Unit(stored_unit["key"], stored_unit["label"], contributors)

        return cls(references, list(map(unit, stored["units"])))

    def as_answer(self) -> StoredPyramid:
        def contributor(each: Contributor) -> StoredContributor:
            parts = parts_json(self.references[each.reference], each.parts)
            return {"reference": each.reference, "parts": parts}

        return {
            "units": [
                {
                    "key": x.key,
                    "label": x.label,
                    "contributors": [*map(contributor, x.contributors)],
                }
                for x in self.units
            ]
        }

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.as_answer())[:12]

    @cached_property
    def content(self) -> str:
        """A hash that is equal for the same units in any order."""
        return digest(sorted(map(digest, self.as_answer()["units"])))

    def is_rewording_of(self, other: "Pyramid") -> bool:
        """Whether only the labels' wording differs. Units in a plain list are compared by label."""
        theirs = {unit.key: unit for unit in other.units}
        return theirs.keys() == self.weights.keys() and all(
            list(unit.contributors) == list(theirs[unit.key].contributors)
            and bool(unit.contributors or is_rewording(unit.label, theirs[unit.key].label))
            for unit in self.units
        )

    @property
    def weights(self) -> dict[str, int]:
        return {unit.key: unit.weight for unit in self.units}

    @property
    def average(self) -> float:
        """The mean number of units in a reference. A plain list counts as one reference."""
        sizes = Counter(x.reference for unit in self.units for x in unit.contributors)
        return sizes.total() / len(self.references) if sizes else len(self.units)

    def examples(self, unit: Unit) -> list[str]:
        return [quote(self.references[x.reference], x.parts) for x in unit.contributors]


@dataclass(frozen=True)
class MarkedPiece:
    """A stretch of a candidate that says one thing: a unit of the pyramid, or with None no unit."""

    unit: str | None
    parts: Parts


def pieces_from(stored: StoredMarking) -> list[MarkedPiece]:
    return [MarkedPiece(x["unit"], parts_from(x["parts"])) for x in stored["pieces"]]


def pieces_answer(text: str, pieces: Iterable[MarkedPiece]) -> StoredMarking:
    ordered = sorted(pieces, key=lambda x: (x.parts, x.unit or ""))
    return {"pieces": [{"unit": x.unit, "parts": parts_json(text, x.parts)} for x in ordered]}
