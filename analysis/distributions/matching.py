"""Decides how a system's predictions get their clusters, and matches them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from annotation.commonsense.questions import (
    WRONG,
    Clustering,
    Prediction,
    Predictions,
    Question,
    distinct,
    is_matched,
)
from annotation.commonsense.space import CUT, THRESHOLD, AnswerSpace
from annotation.embeddings import Embedder, load_embedder
from annotation.tasktypes.match import Decisions
from projects.text import fold

# given: a cluster column. exact: every answer equals a clustered one. people: a match stage.
Method = Literal["given", "exact", "people", "automatic"]


@dataclass
class Matcher:
    """Uses the embedding model only when it must, and loads it only then."""

    embedder: Callable[[], Embedder] = load_embedder
    decided: Decisions = field(default_factory=dict)
    cut: float = CUT
    threshold: float = THRESHOLD
    _last: AnswerSpace | None = None

    def cluster(self, question: Question) -> Clustering:
        if not question.raw:
            return Clustering([], automatic=True)
        return self._space(question).cluster(self.cut)

    def coverage(self, questions: Sequence[Question], given: Predictions) -> tuple[int, int]:
        """Of the answers that equal no clustered one: how many people matched, and how many."""
        asked = [
            (question.id, clustering.fingerprint, fold(text)) in self.decided
            for question in questions
            for clustering in question.clusterings
            for text in _unplaced(given.get(question.id, []), clustering)
        ]
        return sum(asked), len(asked)

    def method(self, questions: Sequence[Question], given: Predictions) -> Method:
        """One method for all of a system's answers, so that a score never mixes two."""
        if is_matched(given):
            return "given"
        decided, asked = self.coverage(questions, given)
        return "exact" if not asked else "people" if decided == asked else "automatic"

    def match(
        self, question: Question, clustering: Clustering, given: Sequence[Prediction], how: Method
    ) -> list[Prediction]:
        """The distinct predictions with their clusters. A tie splits the count."""
        if how == "given":
            return list(given)
        homes = {folded: [key] for folded, key in clustering.placement.items()} | {"": [WRONG]}
        if texts := _unplaced(given, clustering):
            found = (
                [self.decided[question.id, clustering.fingerprint, fold(text)] for text in texts]
                if how == "people"
                else self._space(question).match(texts, clustering, self.threshold)
            )
            homes |= dict(zip(map(fold, texts), found, strict=True))
        return [
            Prediction(text, count / len(homes[fold(text)]), key)
            for text, count in _pooled(given).items()
            for key in homes[fold(text)]
        ]

    def _space(self, question: Question) -> AnswerSpace:
        if self._last is None or self._last.question is not question:
            self._last = AnswerSpace(question, self.embedder())
        return self._last


def _pooled(given: Sequence[Prediction]) -> dict[str, float]:
    counts: defaultdict[str, float] = defaultdict(int)
    for prediction in given:
        counts[prediction.answer] += prediction.count
    return distinct(counts)


def _unplaced(given: Sequence[Prediction], clustering: Clustering) -> list[str]:
    return [x for x in _pooled(given) if fold(x) and fold(x) not in clustering.placement]
