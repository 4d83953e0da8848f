"""Agreement between the clusterers of the same answers."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from manyvoices.results import Resampling, Result, mean_result
from manyvoices.scoring.commonsense.leave_one_out import clusterer_of
from manyvoices.scoring.commonsense.questions import Clustering, Question, cluster_origin
from manyvoices.stats.partitions import adjusted_rand
from manyvoices.stats.statistic import CORRELATION
from manyvoices.text.strings import fold


def clusterer_agreement(
    questions: Sequence[Question],
    resampling: Resampling | None = None,
    settings: Mapping[str, object] | None = None,
) -> Result:
    """The adjusted Rand index per response, averaged over pairs of clusterers, then questions."""
    parts, left_out = {}, {}
    for question in questions:
        pairs = [
            ({clusterer_of(one), clusterer_of(other)}, value)
            for one, other in combinations(question.clusterings, 2)
            if (value := shared_rand(question, one, other)) is not None
        ]
        if pairs:
            parts[question.id] = fmean(value for _, value in pairs)
        for name in {name for names, _ in pairs for name in names if name}:
            others = [value for names, value in pairs if name not in names]
            left_out[question.id, name] = fmean(others) if others else None
    reason = (
        "On every question, the answers that both clusterers placed allow no disagreement."
        if any(len(question.clusterings) > 1 for question in questions)
        else "No question has been clustered twice."
    )
    stamp = {"clusters": cluster_origin(questions), "unit": "response", **(settings or {})}
    resampling = resampling or Resampling()
    return mean_result(
        "adjusted_rand", None, parts, stamp, resampling, reason, CORRELATION, left_out
    )


def shared_rand(question: Question, one: Clustering, other: Clustering) -> float | None:
    """Returns the adjusted Rand index on the answers that both clusterings placed."""
    return adjusted_rand(
        (one.placement[folded], other.placement[folded], count)
        for text, count in question.answers.items()
        if (folded := fold(text)) in one.placement and folded in other.placement
    )
