"""What an interval on votes treats as a sample: inputs or single votes, and annotators."""

from dataclasses import dataclass

import numpy as np

from manyvoices.scoring.preferences.votes import Votes
from manyvoices.stats.arrays import Indices


@dataclass(frozen=True)
class SamplingUnits:
    """Each array has a number for each vote."""

    # The vote's input. Unless there are several inputs, each vote is an item of its own.
    items: Indices
    by_input: bool
    # The vote's annotator, or None unless there are several.
    annotators: Indices | None
    notes: list[str]

    @property
    def settings(self) -> dict[str, str]:
        """The settings that a signature records."""
        return {
            "unit": "inputs" if self.by_input else "votes",
            "random": "items" if self.annotators is None else "items+annotators",
        }


def sampling_units(votes: Votes) -> SamplingUnits:
    inputs, annotators = (
        numbers if numbers is not None and len(numbers) and np.ptp(numbers) else None
        for numbers in (votes.inputs, votes.annotators)
    )
    notes = [
        f"All the votes {source}, so the intervals and ranks hold for that {noun} only."
        for source, noun, known, several in (
            ("are on one input", "input", votes.inputs, inputs),
            ("come from one annotator", "annotator", votes.annotators, annotators),
        )
        if known is not None and several is None
    ]
    items = np.arange(len(votes)) if inputs is None else inputs
    return SamplingUnits(items, inputs is not None, annotators, notes)
