"""Clusters a question's answers, and matches predictions to clusters, by embeddings.

Each answer is embedded twice: alone, and after its question, which settles what a short answer
means. In each view the mean of the question's distinct answers is subtracted, since it holds what
they all share. The similarity of two answers is the mean of their two cosines.

Subtracting the mean exaggerates differences when there are few answers: two always come out as
opposites. So with few, a similarity is at least 2c - 1, where c is the plain cosine of the two
answers alone.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from annotation.commonsense.centroids import Rows
from annotation.commonsense.questions import WRONG, Clustering, Question, keyed_by_size
from annotation.embeddings import Embedder, Vectors, unit
from projects.text import fold

# Average linkage stops merging at this distance, which is one minus the similarity.
CUT = 0.9
# A prediction is wrong unless some clustered answer is more similar to it than this.
THRESHOLD = 0.35
# Fewer distinct answers than this are too few to trust their mean.
FEW = 12


class AnswerSpace:
    def __init__(self, question: Question, embedder: Embedder) -> None:
        self.question = question
        self._embedder = embedder
        self._known: dict[str, Vectors] = {}
        self._views = self._embed(list(question.answers))

    def cluster(self, cut: float = CUT) -> Clustering:
        from scipy.cluster.hierarchy import fcluster, linkage

        labels, size = np.ones(1), len(self.question.answers)
        if size > 1:
            distances = 1 - self._similarity(self._views)[np.triu_indices(size, 1)]
            labels = fcluster(linkage(distances.clip(0), "average"), cut, "distance")
        return self._clustering(np.flatnonzero(labels == x) for x in np.unique(labels))

    def partition(self, method: Callable[[Vectors], list[Rows]]) -> Clustering:
        """Gives the method the two centred views side by side, a point for each distinct answer."""
        points = np.hstack([unit(view - view.mean(axis=0)) for view in self._views])
        return self._clustering(method(points))

    def nearness(self, texts: Sequence[str], clustering: Clustering) -> tuple[Vectors, Vectors]:
        """For texts × clusters: the mean of the two most similar answers, and the most similar."""
        similarity = self._similarity(self._embed(texts))
        placed = [clustering.placement.get(fold(text)) for text in self.question.answers]
        near, nearest = np.full((2, len(texts), len(clustering.keys)), -np.inf)
        for column, key in enumerate(clustering.keys):
            if members := [number for number, home in enumerate(placed) if home == key]:
                best = np.sort(similarity[:, members], axis=1)[:, -2:]
                near[:, column], nearest[:, column] = best.mean(axis=1), best[:, -1]
        return near, nearest

    def match(
        self, texts: Sequence[str], clustering: Clustering, threshold: float = THRESHOLD
    ) -> list[list[str]]:
        """Each text's nearest cluster, or several if they tie, or WRONG."""
        near, nearest = self.nearness(texts, clustering)
        return [
            [
                key
                for key, score in zip(clustering.keys, row, strict=True)
                if score > max(row) - 1e-6
            ]
            if closest.max(initial=-np.inf) > threshold
            else [WRONG]
            for row, closest in zip(near, nearest, strict=True)
        ]

    def _clustering(self, groups: Iterable[Rows]) -> Clustering:
        texts = list(self.question.answers)
        clusters = keyed_by_size(self.question, [("", [texts[n] for n in x]) for x in groups])
        return Clustering(clusters, automatic=True, author=self._embedder.name)

    def _embed(self, texts: Sequence[str]) -> tuple[Vectors, Vectors]:
        # A long context is cut from the front, or the model would never reach the answer.
        prompt = fold(f"{self.question.context} {self.question.text}")[-400:]
        folded = [fold(text) for text in texts]
        if new := [text for text in folded if text not in self._known]:
            views = self._embedder(new), self._embedder([f"{prompt} {text}" for text in new])
            self._known.update(zip(new, np.stack(views, axis=1), strict=True))
        both = np.array([self._known[text] for text in folded])
        return both[:, 0], both[:, 1]

    def _similarity(self, views: tuple[Vectors, Vectors]) -> Vectors:
        centred = [
            unit(theirs - ours.mean(axis=0)) @ unit(ours - ours.mean(axis=0)).T
            for theirs, ours in zip(views, self._views, strict=True)
        ]
        similarity: Vectors = (centred[0] + centred[1]) / 2
        if len(self.question.answers) < FEW:
            similarity = np.maximum(similarity, 2 * views[0] @ self._views[0].T - 1)
        return similarity
