"""Measures how alike texts are, from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from manyvoices.text.embeddings import Embedder, Vectors
from manyvoices.text.segmentation import words as word_stretches
from manyvoices.text.strings import fold

SimilarityName = Literal["words", "characters", "embeddings", "embeddings_by_length"]
LABELS = {
    "words": "Shared words (unigram F1)",
    "characters": "Shared runs of three characters",
    "embeddings": "Meaning (cosine of embeddings)",
    "embeddings_by_length": "Meaning, less for unequal lengths",
}
# Takes texts, and returns the matrix of their similarities to each other.
Similarity = Callable[[Sequence[str]], Vectors]


def words(text: str) -> list[str]:
    """The folded words. A text with no letter or digit, such as emoji, is split at its spaces."""
    folded = fold(text).replace("_", " ")
    return [folded[start:end] for start, end in word_stretches(folded)] or folded.split()


def similarity(name: SimilarityName, embedder: Callable[[], Embedder]) -> Similarity:
    """The model is loaded only if it is needed."""
    if name == "words":
        return lambda texts: _f1([words(x) for x in texts])
    if name == "characters":
        return lambda texts: _f1([_trigrams(f" {fold(x)} ") for x in texts])

    def cosines(texts: Sequence[str]) -> Vectors:
        vectors = embedder()(texts)
        found: Vectors = np.clip(vectors @ vectors.T, 0, 1)
        if name == "embeddings_by_length":
            sizes = np.array([max(len(words(x)), 1) for x in texts])
            found *= np.exp(1 - np.maximum.outer(sizes, sizes) / np.minimum.outer(sizes, sizes))
        return found

    return cosines


def _trigrams(text: str) -> list[str]:
    return [text[n : n + 3] for n in range(len(text) - 2)]


def _f1(bags: Sequence[Sequence[str]]) -> Vectors:
    """The F1 of each pair of bags of tokens.

    Each repeat of a token has a column of its own, so a matrix product counts the clipped overlap.
    """
    from scipy import sparse

    columns: dict[tuple[str, int], int] = {}
    cells = [
        (row, columns.setdefault((token, use), len(columns)))
        for row, bag in enumerate(bags)
        for token, count in Counter(bag).items()
        for use in range(count)
    ]
    held = sparse.csr_array(
        (np.ones(len(cells)), np.array(cells, int).reshape(-1, 2).T), (len(bags), len(columns) + 1)
    )
    totals = np.add.outer(*[np.array([len(bag) for bag in bags], float)] * 2)
    found: Vectors = np.divide(
        2 * (held @ held.T).toarray(), totals, out=np.ones_like(totals), where=totals > 0
    )
    return found
