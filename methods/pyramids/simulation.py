"""What simulated annotators find in a text. They follow the hints, or else spelling."""

import re
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from manyvoices.text.embeddings import SPELLING
from manyvoices.text.segmentation import Parts, sentences, words
from manyvoices.text.strings import fold

# In each hint, `answer` is a stretch of text and `cluster` is the label of its unit.
Rows = Sequence[Mapping[str, str]]
LEAST_SIMILARITY = 0.45


def hinted(text: str, rows: Rows) -> Iterator[tuple[str, Parts]]:
    """Finds the hinted stretches. A hint writes … between the parts of one stretch."""
    for row in rows:
        pattern = ".*?".join(f"({re.escape(x.strip())})" for x in row["answer"].split("…")[:4])
        if row["answer"].strip(" …") and (found := re.search(pattern, text)):
            yield row["cluster"], tuple(x for x in found.regs[1:] if x[0] < x[1])


def by_spelling(text: str, labels: Sequence[str]) -> Iterator[tuple[str | None, Parts]]:
    """Yields each sentence with the label that it is spelt most like, if any is close."""
    for start, end in sentences(text):
        vectors = SPELLING([fold(x) for x in (text[start:end], *labels)])
        best = max(zip(vectors[1:] @ vectors[0], labels, strict=True), default=(0, ""))
        yield best[1] if best[0] >= LEAST_SIMILARITY else None, ((start, end),)


def found_in(text: str, labels: Sequence[str], rows: Rows) -> list[tuple[str | None, Parts]]:
    found = [(label if label in labels else None, parts) for label, parts in hinted(text, rows)]
    return found or list(by_spelling(text, labels))


def with_boundary_noise(text: str, parts: Parts, random: Random) -> Parts:
    """Sometimes drops the first word, as people disagree on where a stretch begins."""
    (start, end), inside = parts[0], words(text[slice(*parts[0])])
    start += inside[1][0] if len(inside) > 3 and random.random() < 0.25 else 0
    return ((start, end), *parts[1:])
