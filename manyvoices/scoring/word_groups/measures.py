"""The measures of one game and of one attempt (Guerra-Solano, Li and Li, 2025)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from statistics import fmean

import numpy as np

from manyvoices.scoring.word_groups.games import Game
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.stats.partitions import adjusted_rand
from manyvoices.text.embeddings import Embedder, Vectors
from manyvoices.text.strings import fold

# Embeddings differ by about 1e-7 between machines, which must not decide a tie.
_PLACES = 5
# A name achieves a topic when the cosine of their embeddings is at least this.
TOPIC_THRESHOLD = 0.5


class EmbeddingSpace:
    """The embeddings of some texts, each computed once."""

    def __init__(self, embedder: Embedder, texts: Iterable[str]) -> None:
        distinct = sorted(set(map(fold, texts)))
        self.settings = embedder.settings
        self._vectors = dict(zip(distinct, embedder(distinct), strict=True))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vectors[fold(x)] for x in texts])

    def similarity(self, one: str, other: str) -> float:
        return round(float(self._vectors[fold(one)] @ self._vectors[fold(other)]), _PLACES)


@dataclass(frozen=True)
class GroupMatch:
    """An attempted group beside a true one."""

    attempted: WordGroup
    true: WordGroup
    shared: int
    # The name's similarity to the topic. It is None with no model, and 0 with no name.
    similarity: float | None

    @property
    def f1(self) -> float:
        return 2 * self.shared / (len(self.attempted.words) + len(self.true.words))

    def achieves(self, threshold: float) -> bool:
        return bool(self.shared) and (self.similarity or 0) >= threshold


def matches(
    game: Game, groups: Sequence[WordGroup], space: EmbeddingSpace | None
) -> tuple[list[GroupMatch], list[GroupMatch]]:
    """Returns the best match of each attempted group, and of each true one.

    It shares the most words. A tie goes to the higher F1, and then to the more similar name. A word
    that is put in several groups is right in none, or a player would gain by trying them all.
    """
    placed = Counter(word for group in groups for word in set(map(fold, group.words)))

    def match(attempted: WordGroup, true: WordGroup) -> GroupMatch:
        both = set(map(fold, attempted.words)) & set(map(fold, true.words))
        shared = sum(placed[word] == 1 for word in both)
        if space is None:
            return GroupMatch(attempted, true, shared, None)
        near = space.similarity(attempted.topic, true.topic) if attempted.topic else 0.0
        return GroupMatch(attempted, true, shared, near)

    def best(among: Iterable[GroupMatch]) -> GroupMatch:
        return max(among, key=lambda x: (x.shared, x.f1, x.similarity or 0))

    grid = [[match(attempted, true) for true in game.groups] for attempted in groups]
    return list(map(best, grid)), list(map(best, zip(*grid, strict=True)))


@cache
def chance_f1(count: int, length: int) -> float:
    """The expected F1 of words dealt at random into `count` groups of `length`."""
    homes = list(range(count)) * length
    return fmean(max(map(x.count, x)) for x in combinations(homes, length)) / length


def chance_topic(game: Game, space: EmbeddingSpace, threshold: float) -> float:
    """How often one of the game's topics passes as the name of another."""
    pairs = permutations([x.topic for x in game.groups], 2)
    return fmean(space.similarity(*pair) >= threshold for pair in pairs)


def embedding_ari(game: Game, space: EmbeddingSpace) -> float:
    """Returns the adjusted Rand index of Ward's clustering of the words against the true groups."""
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import pdist

    words, homes = game.words, {word: n for n, x in enumerate(game.groups) for word in x.words}
    tree = linkage(pdist(space.vectors(words)).round(_PLACES), "ward")
    labels = cut_tree(tree, len(game.groups)).ravel()
    index = adjusted_rand((homes[x], label, 1) for x, label in zip(words, labels, strict=True))
    assert index is not None, "a game has several groups of several words"
    return index


def candidates(game: Game, space: EmbeddingSpace) -> list[list[str]]:
    """Lists each topic's words, those known to fit it, and those nearer to it than to their own."""
    own = {word: space.similarity(word, x.topic) for x in game.groups for word in x.words}
    return [
        [*x.words, *x.also, *(y for y in own if space.similarity(y, x.topic) > own[y])]
        for x in game.groups
    ]


def overlap(candidates: Sequence[Sequence[str]]) -> float:
    """(2/m) Σ |C_i ∩ C_j| over the pairs of m sets."""
    sets = [set(map(fold, x)) for x in candidates]
    return 2 * sum(len(a & b) for a, b in combinations(sets, 2)) / len(sets)
