"""What is resampled for an interval on votes: their inputs, or the votes themselves."""

from dataclasses import dataclass

import numpy as np

from annotation.preferences.votes import Ints, Votes
from projects.text import counted

LEAST = 5
_FEW = 30
# More units are dealt at random into this many batches, which are as independent as they are.
MOST = 2000


@dataclass(frozen=True)
class Units:
    # For each vote, from 0 to below `count`.
    of: Ints
    count: int
    # For the signature.
    settings: dict[str, object]
    notes: list[str]


def units(votes: Votes, seed: int) -> Units:
    inputs, of = np.unique([] if votes.inputs is None else votes.inputs, return_inverse=True)
    count, notes = len(inputs), []
    settings: dict[str, object] = {"resampled": "inputs" if count >= LEAST else "votes"}
    if 0 < count < LEAST:
        notes.append(
            f"With only {counted(count, 'input')}, the intervals resample votes. They say nothing "
            "of how the systems would do on other inputs."
        )
    elif 0 < count < _FEW:
        notes.append(
            f"With only {count} inputs to resample, the intervals are somewhat too narrow."
        )
    if count < LEAST:
        # Sorted, so that the order of the votes does not move an interval.
        kinds = (votes.left * len(votes.systems) + votes.right) * 3 + 2 * votes.score
        count, of = len(votes), np.empty(len(votes), np.intp)
        of[np.argsort(kinds, kind="stable")] = np.arange(count)
    if count > MOST:
        of = (np.random.default_rng([seed, 1]).permutation(count) % MOST)[of]
        count, settings["batches"] = MOST, MOST
    return Units(of, count, settings, notes)
