"""What an analysis is given, and what it gives back. Imports no Django."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.results import Result
from annotation.records import JSON, StageRecord


@dataclass(frozen=True)
class Step:
    """A stage in a chain: its data now, and its source's data when its items were derived."""

    record: StageRecord
    drawn_from: StageRecord | None = None


@dataclass(frozen=True)
class Section:
    """The results of one chain of stages, and what its pages show."""

    # Each with the key of the stage that it is about.
    results: Sequence[tuple[str, Result]]
    summary: JSON
    # One for each item, shown on a page of its own.
    details: Sequence[JSON]
