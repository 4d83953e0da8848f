import tracemalloc

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from manyvoices.scoring.commonsense.embedding_space import AnswerSpace
from manyvoices.scoring.commonsense.linkage import average_linkage
from manyvoices.scoring.commonsense.questions import Question
from manyvoices.text.embeddings import Embedder, unit_vectors


@pytest.mark.parametrize("cut", [0.05, 0.5, 0.9, 1.5])
@pytest.mark.parametrize("seed", range(3))
def test_the_groups_are_scipys(seed, cut):
    points = unit_vectors(np.random.default_rng(seed).normal(size=(200, 6)))
    points = np.vstack([points, points[:20], points[:5]])
    labels = fcluster(linkage(points, "average", "cosine"), cut, "distance")
    expected = {tuple(np.flatnonzero(labels == x)) for x in labels}
    assert {tuple(rows) for rows in average_linkage(points, 1 - cut)} == expected


def test_ties_and_points_of_no_length_end_in_groups():
    assert [list(x) for x in average_linkage(np.zeros((3, 2)), 0.1)] == [[0], [1], [2]]
    assert [list(x) for x in average_linkage(np.eye(4) + 1, 0.1)] == [[0, 1, 2, 3]]


def test_clustering_and_matching_hold_no_table_of_all_pairs():
    random, count = np.random.default_rng(0), 4000
    embedder = Embedder("random", lambda texts: random.normal(size=(len(texts), 8)))
    question = Question("q", "Why?", {f"answer {n}": 1 for n in range(count)})
    tracemalloc.start()
    space = AnswerSpace(question, embedder)
    matches = space.match([f"other {n}" for n in range(count)], space.cluster())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(matches) == count
    assert peak < 8 * count**2 / 2
