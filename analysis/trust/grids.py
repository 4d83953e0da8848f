"""A human score for each output in a study, with what metrics need to score the same outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from analysis.results import Result
from analysis.stats.codes import Floats
from annotation.records import JSON


class Cell(NamedTuple):
    # "" where the items are nobody's outputs.
    system: str
    input: str
    # The key of the item that has its references.
    item: str
    score: float
    text: str = ""


@dataclass(frozen=True)
class Grid:
    # Unique in its section.
    key: str
    title: str
    cells: Sequence[Cell]
    # By item. Empty if the texts are unknown.
    references: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Automatic scores that the study already has, by title, in the order of the cells.
    given: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    # Which of a metric's precision, recall and F1 is most like this score.
    side: str = "f1"

    @classmethod
    def from_json(cls, data: JSON) -> Self:
        values: JSON = data | {"cells": [Cell(*x) for x in data["cells"]]}
        return cls(**values)

    def outline(self) -> JSON:
        """What a page needs to offer it."""
        return {
            **{"key": self.key, "title": self.title, "side": self.side, "given": [*self.given]},
            **{"cells": len(self.cells), "systems": len({x.system for x in self.cells})},
            **{"inputs": len({x.input for x in self.cells}), "texts": bool(self.references)},
        }

    def table(self, values: Sequence[float | None]) -> Floats:
        """Systems × inputs, both sorted, from a value for each cell."""
        rows = _places([x.system for x in self.cells])
        columns = _places([x.input for x in self.cells])
        table = np.full((max(rows) + 1, max(columns) + 1), np.nan)
        table[rows, columns] = np.array(values, float)
        return table


def cells_of(results: Sequence[Result], texts: Mapping[str, Mapping[str, str]]) -> list[Cell]:
    """From each system's result, whose parts are by item, and its texts."""
    return [
        Cell(x.subject or "", item, item, score, texts.get(x.subject or "", {}).get(item, ""))
        for x in results
        for item, score in x.parts.items()
    ]


def _places(names: Sequence[str]) -> list[int]:
    place = {name: n for n, name in enumerate(sorted(set(names)))}
    return [place[name] for name in names]
