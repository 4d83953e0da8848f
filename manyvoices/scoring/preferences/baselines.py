"""Baseline outputs made from a system's own samples: minimum Bayes risk, and consensus."""

from collections.abc import Sequence

import numpy as np

from manyvoices.text.segmentation import sentences
from manyvoices.text.similarity import Similarity

# A sample expresses a sentence if one of its own is at least this similar to it.
ALIKE = 0.5


def minimum_risk(samples: Sequence[str], similar: Similarity) -> str:
    """Picks the sample most similar to the others. The first wins a tie, and blanks never win."""
    matrix = similar(samples)
    gains = (matrix.sum(axis=1) - matrix.diagonal()).round(9)
    best = max(range(len(samples)), key=lambda n: (bool(samples[n].strip()), gains[n]))
    return samples[best] if samples[best].strip() else ""


def consensus(samples: Sequence[str], similar: Similarity, share: float) -> str:
    """Joins the sentences that this share of the samples express, in their usual order."""
    cut = [[text[slice(*span)] for span in sentences(text)] for text in samples]
    if not (texts := [text for own in cut for text in own]):
        return ""
    sample = np.array([n for n, own in enumerate(cut) for _ in own])
    place = np.array([n / len(own) for own in cut for n in range(len(own))])
    matrix = similar(texts)
    alike, kept = matrix >= ALIKE, list[int]()
    support = [len(set(sample[row])) for row in alike]
    for n in sorted(
        range(len(texts)), key=lambda n: (-support[n], -round(matrix[n, alike[n]].sum(), 9))
    ):
        if support[n] >= share * len(samples) - 1e-9 and not alike[n, kept].any():
            kept.append(n)
    return " ".join(texts[n].strip() for n in sorted(kept, key=lambda n: place[alike[n]].mean()))
