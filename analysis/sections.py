"""What an analysis is given, and what it gives back. Imports no Django."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.agreement.variables import Coded, coded_variables
from analysis.results import Result
from analysis.trust.grids import Grid
from annotation.records import JSON, Part, StageRecord
from annotation.tasktypes import TASK_TYPES


@dataclass(frozen=True)
class Step:
    """A stage in a chain: its data now, and its source's data when its items were derived."""

    record: StageRecord
    drawn_from: StageRecord | None = None

    @cached_property
    def variables(self) -> list[Coded]:
        return coded_variables(self.record)


@dataclass(frozen=True)
class Finding:
    """A result, with the stage that it is about, and the question where a stage asks several."""

    stage: str
    result: Result
    question: str | None = None


@dataclass(frozen=True)
class Section:
    """The results of one chain of stages, and what its pages show."""

    findings: Sequence[Finding]
    summary: JSON
    # One for each item, with its `id`: a row in the list, and a page of its own.
    details: Sequence[JSON]
    # People's scores that metrics can be checked against.
    grids: Sequence[Grid] = ()


def telling(parts: Sequence[Part]) -> list[Part]:
    """Those with items, and those that wait to draw on material, which their settings analyse."""
    kinds = {x.record.key: TASK_TYPES[x.record.type] for x in parts if x.record.items}
    return [
        x for x in parts if x.record.items or (x.source in kinds and kinds[x.source].asks_nobody)
    ]


def paths(parts: Sequence[Part]) -> list[list[Part]]:
    """From a first stage to each stage that no other one with items draws on."""
    filled = {x.record.key: x for x in telling(parts)}

    def path(key: str | None) -> list[Part]:
        return [*path(filled[key].source), filled[key]] if key and key in filled else []

    sources = {x.source for x in filled.values()}
    return [path(key) for key in filled if key not in sources]
