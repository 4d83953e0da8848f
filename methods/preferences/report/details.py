"""What an input's page shows: the systems' samples, their separability and the votes."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from manyvoices.files.media_types import file_kind
from manyvoices.records import JSON
from manyvoices.scoring.preferences.separability import SampleAlignment, SystemPair
from manyvoices.scoring.preferences.separability_results import case_of
from manyvoices.scoring.preferences.votes import Vote
from methods.preferences.tasks.pairs import SystemPool

MOST_PAIRS_SHOWN = 45


def input_detail(
    key: str, pool: SystemPool, aligned: Mapping[SystemPair, SampleAlignment], votes: list[Vote]
) -> JSON:
    def shown(text: str, file: str) -> JSON:
        return {file_kind(file): file} if file else {"text": text}

    entry, won = pool.inputs[key], Counter[tuple[SystemPair, str]]()
    for vote in votes:
        won[case_of(vote)[1], {1.0: vote.left, 0.0: vote.right}.get(vote.score, "")] += 1
    pairs = sorted(
        {*aligned, *(pair for pair, _ in won)},
        key=lambda x: (-aligned[x].separability if x in aligned else np.inf, x),
    )
    return {
        "id": key,
        "input": shown(*entry.content),
        "votes": len(votes),
        "systems": [
            {"name": x, "samples": [shown(*y) for y in own]}
            for x, own in sorted(entry.samples.items())
        ],
        "pairs": [
            {"names": pair, "wins": [won[pair, x] for x in (pair[0], "", pair[1])]}
            | (
                vars(aligned[pair]) | {"separability": aligned[pair].separability}
                if pair in aligned
                else {}
            )
            for pair in pairs[:MOST_PAIRS_SHOWN]
        ],
    }
