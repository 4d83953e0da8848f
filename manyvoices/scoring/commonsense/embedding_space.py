"""Clusters a question's answers, and matches predictions to clusters, by embeddings.

Each answer is embedded twice: alone, and after its question, which settles what a short answer
means. In each view the mean of the question's distinct answers is subtracted, since it holds what
they all share. The similarity of two answers is the mean of their two cosines.

Subtracting the mean exaggerates differences when there are few answers: two always come out as
opposites. So with few, a similarity is at least 2c - 1, where c is the plain cosine of the two
answers alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from manyvoices.scoring.commonsense.centroids import Rows
from manyvoices.scoring.commonsense.linkage import CELLS, average_linkage
from manyvoices.scoring.commonsense.questions import WRONG, Clustering, Question, keyed_by_size
from manyvoices.text.embeddings import Embedder, Vectors, unit_vectors
from manyvoices.text.strings import fold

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
        views = self._embed(list(question.answers))
        self._means = [view.mean(axis=0) for view in views]
        self._points = self._centred(views)
        # Kept only when the answers are few, for the floor under their similarities.
        self._plain = views[0] if len(question.answers) < FEW else None

    def cluster(self, cut: float = CUT) -> Clustering:
        from scipy.cluster.hierarchy import fcluster, linkage

        if self._plain is None:
            # A dot product of two points is the sum of their two cosines.
            return self._clustering(average_linkage(self._points, 2 * (1 - cut)))
        labels, texts = np.ones(1), list(self.question.answers)
        if len(texts) > 1:
            distances = 1 - self._similarity(texts)[np.triu_indices(len(texts), 1)]
            labels = fcluster(linkage(distances.clip(0), "average"), cut, "distance")
        return self._clustering(np.flatnonzero(labels == x) for x in np.unique(labels))

    def partition(self, method: Callable[[Vectors], list[Rows]]) -> Clustering:
        """Gives the method the two centred views side by side, a point for each distinct answer."""
        return self._clustering(method(self._points))

    def nearness(self, texts: Sequence[str], clustering: Clustering) -> tuple[Vectors, Vectors]:
        """Returns texts × clusters: the mean of the two highest similarities, and the highest."""
        near, nearest = zip(*self._nearness_in_blocks(texts, clustering), strict=True)
        return np.vstack(near), np.vstack(nearest)

    def match(
        self, texts: Sequence[str], clustering: Clustering, threshold: float = THRESHOLD
    ) -> list[list[str]]:
        """Returns each text's nearest cluster, or several if they tie, or WRONG."""
        return [
            [clustering.keys[column] for column in np.flatnonzero(row > row.max() - 1e-6)]
            if closest.max(initial=-np.inf) > threshold
            else [WRONG]
            for near, nearest in self._nearness_in_blocks(texts, clustering)
            for row, closest in zip(near, nearest, strict=True)
        ]

    def _nearness_in_blocks(
        self, texts: Sequence[str], clustering: Clustering
    ) -> Iterator[tuple[Vectors, Vectors]]:
        """Takes a few texts at a time, so that memory does not grow with texts × answers."""
        members: defaultdict[str | None, list[int]] = defaultdict(list)
        for number, text in enumerate(self.question.answers):
            members[clustering.placement.get(fold(text))].append(number)
        step = max(CELLS // max(self._points.shape), 1)
        for start in range(0, len(texts), step):
            similarity = self._similarity(texts[start : start + step])
            near, nearest = np.full((2, len(similarity), len(clustering.keys)), -np.inf)
            for column, key in enumerate(clustering.keys):
                if members[key]:
                    best = np.sort(similarity[:, members[key]], axis=1)[:, -2:]
                    near[:, column], nearest[:, column] = best.mean(axis=1), best[:, -1]
            yield near, nearest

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

    def _centred(self, views: tuple[Vectors, Vectors]) -> Vectors:
        return np.hstack(
            [unit_vectors(x - mean) for x, mean in zip(views, self._means, strict=True)]
        )

    def _similarity(self, texts: Sequence[str]) -> Vectors:
        views = self._embed(texts)
        similarity: Vectors = self._centred(views) @ self._points.T / 2
        if self._plain is not None:
            similarity = np.maximum(similarity, 2 * views[0] @ self._plain.T - 1)
        return similarity
