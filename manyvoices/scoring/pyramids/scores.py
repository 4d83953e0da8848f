"""The original, modified and lite pyramid scores, of a summary and of a system.

A unit's weight is the number of references that express it (Nenkova and Passonneau, 2004). A score
is the weight of the units in a summary, over the most that k units could weigh. k is the summary's
number of pieces in the original score, and a reference's mean number of units in the modified one.
The lite score (Shapira et al., 2019) is the share of units that a majority finds present.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from manyvoices.inference.judged_values import (
    JudgedValue,
    YesNoVote,
    average,
    given_by,
    judged_mean,
    majority,
)
from manyvoices.results import Resampling, Result
from manyvoices.scoring.pyramids.units import Pyramid
from manyvoices.summaries.system_scores import score_bounds

Convention = Literal["ducview", "sacrerouge"]
# By document and fingerprint, who built a pyramid.
Builders = Mapping[tuple[str, str], str]
ORIGINAL, MODIFIED, LITE = "pyramid_original", "pyramid_modified", "lite_pyramid"
NAMES = {MODIFIED: "Modified score", ORIGINAL: "Original score", LITE: "Lite score"}


def original(weights: Mapping[str, int], pieces: Sequence[str | None]) -> float:
    """`pieces` has the unit of each of the candidate's pieces, or None where none matches."""
    return _expressed_weight(weights, pieces) / (_max_weight(weights, len(pieces)) or 1)


def modified(
    weights: Mapping[str, int],
    pieces: Sequence[str | None],
    units: float,
    way: Convention = "ducview",
) -> float:
    """`units` is the mean number of units in a reference."""
    size = math.floor(units) if way == "ducview" else math.ceil(units)
    score = _expressed_weight(weights, pieces) / (_max_weight(weights, max(size, 1)) or 1)
    return min(score, 1.0) if way == "ducview" else score


def is_present(votes: Sequence[bool]) -> bool:
    """Decides by the majority. A tie is absent."""
    return 2 * sum(votes) > len(votes)


def lite(votes: Iterable[Sequence[YesNoVote]]) -> JudgedValue:
    """Returns the lite score, from the votes on each unit."""
    return average(map(majority, votes))


def reference_scores(pyramid: Pyramid, way: Convention = "ducview") -> list[dict[str, float]]:
    """Scores each reference against the pyramid of the others, by measure."""
    scores = []
    for number in range(len(pyramid.references)):
        own = [x.key for x in pyramid.units if number in [y.reference for y in x.contributors]]
        weights = {x.key: n for x in pyramid.units if (n := len(x.contributors) - (x.key in own))}
        if weights:
            units = sum(weights.values()) / (len(pyramid.references) - 1)
            scores.append(
                {
                    ORIGINAL: original(weights, own),
                    MODIFIED: modified(weights, own, units, way),
                    LITE: len(weights.keys() & own) / len(weights),
                }
            )
    return scores


def ceiling(
    measure: str,
    pyramids: Mapping[str, Sequence[Pyramid]],
    settings: Mapping[str, object],
    resampling: Resampling,
    way: Convention = "ducview",
    builders: Builders | None = None,
) -> Result:
    """Returns the references' own mean score, from each document's pyramids."""
    builders = builders or {}
    scores = {
        document: [
            given_by(x[measure], builders.get((document, pyramid.fingerprint)))
            for pyramid in own
            for x in reference_scores(pyramid, way)
        ]
        for document, own in pyramids.items()
    }
    parts = {document: average(own) for document, own in scores.items() if own}
    reason = "It needs a pyramid that was built from two references or more."
    return judged_mean(
        f"{measure}_ceiling", None, parts, settings, resampling, reason, score_bounds(settings)
    )


def _expressed_weight(weights: Mapping[str, int], pieces: Sequence[str | None]) -> int:
    return sum(weights.get(key or "", 0) for key in set(pieces))


def _max_weight(weights: Mapping[str, int], size: int) -> int:
    return sum(sorted(weights.values(), reverse=True)[:size])
