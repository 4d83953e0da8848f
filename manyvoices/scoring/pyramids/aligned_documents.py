"""Prepares a pyramid's marked texts for alignment."""

from collections.abc import Mapping, Sequence

from manyvoices.scoring.pyramids.alignment import AlignedDocument, MarkedSummary
from manyvoices.scoring.pyramids.units import MarkedPiece, Pyramid


def contributions(pyramid: Pyramid, reference: int) -> list[MarkedPiece]:
    return [
        MarkedPiece(unit.key, contributor.parts)
        for unit in pyramid.units
        for contributor in unit.contributors
        if contributor.reference == reference
    ]


def spans(pieces: Sequence[MarkedPiece], numbers: Mapping[str, int]) -> list[list[int]]:
    """Lists each part's start, end and unit number. Pieces that are in no unit are left out."""
    return [[*part, n] for x in pieces if (n := numbers.get(x.unit or "")) for part in x.parts]


def document_from(
    key: str, pyramid: Pyramid, text: str, pieces: Sequence[MarkedPiece]
) -> AlignedDocument:
    """Builds a document that has one marked summary."""
    numbers = {x.key: n for n, x in enumerate(pyramid.units, 1)}
    references = [
        MarkedSummary(x, spans(contributions(pyramid, n), numbers))
        for n, x in enumerate(pyramid.references)
    ]
    return AlignedDocument(key, references, [[MarkedSummary(text, spans(pieces, numbers))]])
