"""The cosine between a candidate's embedding and its nearest reference's."""

from collections.abc import Sequence

import numpy as np

from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import load_embedder
from manyvoices.text_metrics.scores import CandidateScores, References, by_references


def score(
    candidates: Sequence[str],
    references: References,
    feedback: ProgressReporter,
    model: str | None = None,
) -> list[CandidateScores]:
    embedder = load_embedder(model).for_texts({text for own in references for text in own})
    values = np.full(len(candidates), np.nan)
    for texts, rows in by_references(references, "Embedding similarity", feedback):
        given = [candidates[row] for row in rows]
        wanted, own = np.split(embedder([*texts, *given]), [len(texts)])
        nearest = np.clip(own @ wanted.T, -1, 1).max(axis=1)
        values[rows] = np.where([bool(x.strip()) for x in given], nearest, 0)
    settings = embedder.settings | {"references": "best"}
    return [
        CandidateScores(
            "embedding_similarity", "Embedding similarity", values, settings, bounds=(-1, 1)
        )
    ]
