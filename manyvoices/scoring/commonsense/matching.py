"""Clusters answers, decides how a system's predictions get their clusters, and matches them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.scoring.commonsense.centroids import g_means, k_means, x_means
from manyvoices.scoring.commonsense.embedding_space import CUT, THRESHOLD, AnswerSpace
from manyvoices.scoring.commonsense.questions import (
    WRONG,
    Clustering,
    Decisions,
    Prediction,
    Predictions,
    Question,
    distinct,
    is_matched,
    keyed_by_size,
)
from manyvoices.scoring.commonsense.wordnet import WordNet, load_wordnet
from manyvoices.text.embeddings import Embedder, load_embedder
from manyvoices.text.strings import fold

# How predictions get their clusters: from a column ("given"), by being equal to an answer
# ("exact"), from a match stage ("people"), by embeddings ("automatic") or through WordNet.
MatchMethod = Literal["given", "exact", "people", "automatic", "wordnet"]

# The automatic steps, with what pages call them. The first of each is the default.
CLUSTERINGS = {
    "agglomerative": "Agglomeration",
    "k-means": "k-means",
    "g-means": "G-means",
    "x-means": "X-means",
    "exact": "Equal answers only",
}
MATCHINGS = {"embeddings": "Embeddings", "wordnet": "WordNet", "exact": "Exact string"}
METHODS: dict[str, MatchMethod] = {
    "embeddings": "automatic",
    "wordnet": "wordnet",
    "exact": "exact",
}
# The number of clusters that k-means makes.
K = 8


@dataclass
class Matcher:
    """Clusters answers and matches predictions, loading the embedding model only if needed."""

    embedder: Callable[[], Embedder] = load_embedder
    decided: Decisions = field(default_factory=dict)
    cut: float = CUT
    threshold: float = THRESHOLD
    # A step that is named is used even where people have done its work.
    clustering: str | None = None
    matching: str | None = None
    k: int = K
    wordnet: Callable[[], WordNet] = load_wordnet
    # By question and clustering, then annotator: what was decided there without that annotator.
    decided_without: Mapping[tuple[str, str], Mapping[str, Decisions]] = field(default_factory=dict)
    _last: AnswerSpace | None = None

    def __post_init__(self) -> None:
        for name, known in ((self.clustering, CLUSTERINGS), (self.matching, MATCHINGS)):
            if name and name not in known:
                raise InputError(f"there is no method {quoted(name)}. {suggestion(name, known)}")

    def cluster(self, question: Question, how: str | None = None) -> Clustering:
        how = how or self.clustering or "agglomerative"
        if how == "exact" or not question.raw:
            alone = keyed_by_size(question, [("", [text]) for text in question.answers])
            return Clustering(alone, automatic=True)
        if how == "agglomerative":
            return self._space(question).cluster(self.cut)
        if how == "k-means":
            return self._space(question).partition(partial(k_means, k=self.k))
        return self._space(question).partition(g_means if how == "g-means" else x_means)

    def cluster_settings(self, how: str | None = None) -> dict[str, object]:
        """Returns the clustering's settings for a signature."""
        how = how or self.clustering or "agglomerative"
        model = {} if how == "exact" else self.embedder().settings
        cut = {"cut": self.cut} if how == "agglomerative" else {}
        return {"clustering": how, **model, **cut, **({"k": self.k} if how == "k-means" else {})}

    def match_settings(self, how: MatchMethod) -> dict[str, object]:
        if how == "automatic":
            return self.embedder().settings | {"threshold": self.threshold}
        return {"wordnet": self.wordnet().name} if how == "wordnet" else {}

    def coverage(self, questions: Sequence[Question], given: Predictions) -> tuple[int, int]:
        """Counts the predictions that people matched, and all that equal no clustered answer."""
        asked = [
            (question.id, clustering.fingerprint, fold(text)) in self.decided
            for question in questions
            for clustering in question.clusterings
            for text in _unplaced(given.get(question.id, []), clustering)
        ]
        return sum(asked), len(asked)

    def method(self, questions: Sequence[Question], given: Predictions) -> MatchMethod:
        """Chooses one method for all of a system's answers, so that a score never mixes two."""
        if self.matching:
            return METHODS[self.matching]
        if is_matched(given):
            return "given"
        decided, asked = self.coverage(questions, given)
        return "exact" if not asked else "people" if decided == asked else "automatic"

    def match(
        self,
        question: Question,
        clustering: Clustering,
        given: Sequence[Prediction],
        how: MatchMethod,
    ) -> list[Prediction]:
        """Returns the distinct predictions with their clusters. A tie splits the count."""
        if how == "given":
            return list(given)
        homes = {folded: [key] for folded, key in clustering.placement.items()} | {"": [WRONG]}
        if texts := _unplaced(given, clustering):
            found = self._homes(question, clustering, texts, how)
            homes |= dict(zip(map(fold, texts), found, strict=True))
        return [
            Prediction(text, count / len(homes[fold(text)]), key)
            for text, count in _pooled(given).items()
            for key in homes[fold(text)]
        ]

    def match_without_each(
        self, question: Question, clustering: Clustering, given: Sequence[Prediction]
    ) -> dict[str, list[Prediction] | None]:
        """Rematches without each annotator, giving None if an answer would then have no match."""
        place = question.id, clustering.fingerprint
        asked = {(*place, fold(text)) for text in _unplaced(given, clustering)}
        return {
            name: replace(self, decided=decided).match(question, clustering, given, "people")
            if asked <= decided.keys()
            else None
            for name, decided in self.decided_without.get(place, {}).items()
        }

    def _homes(
        self, question: Question, clustering: Clustering, texts: list[str], how: MatchMethod
    ) -> list[list[str]]:
        if how == "people":
            return [self.decided[question.id, clustering.fingerprint, fold(x)] for x in texts]
        if how == "wordnet":
            return self.wordnet().match(texts, clustering)
        if how == "exact":
            return [[WRONG] for _ in texts]
        return self._space(question).match(texts, clustering, self.threshold)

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
