"""Agreement between the clusterers of the same answers."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from analysis.results import Resampling, Result, mean_result
from analysis.stats.partitions import adjusted_rand
from annotation.commonsense.questions import Clustering, Question, cluster_origin
from projects.text import fold


def clusterer_agreement(
    questions: Sequence[Question],
    resampling: Resampling | None = None,
    settings: Mapping[str, object] | None = None,
) -> Result:
    """The adjusted Rand index per response, averaged over pairs of clusterers, then questions."""
    parts = {}
    for question in questions:
        pairs = [shared_rand(question, *pair) for pair in combinations(question.clusterings, 2)]
        if defined := [value for value in pairs if value is not None]:
            parts[question.id] = fmean(defined)
    reason = (
        "On every question, the answers that both clusterers placed allow no disagreement."
        if any(len(question.clusterings) > 1 for question in questions)
        else "No question has been clustered twice."
    )
    stamp = {"clusters": cluster_origin(questions), "unit": "response", **(settings or {})}
    return mean_result("adjusted_rand", None, parts, stamp, resampling or Resampling(), reason)


def shared_rand(question: Question, one: Clustering, other: Clustering) -> float | None:
    """On the answers that both placed."""
    return adjusted_rand(
        (one.placement[folded], other.placement[folded], count)
        for text, count in question.answers.items()
        if (folded := fold(text)) in one.placement and folded in other.placement
    )
