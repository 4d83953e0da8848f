"""What a document's page shows: its pyramid, which systems have each unit, and the marked texts."""

from collections.abc import Mapping, Sequence
from itertools import count, groupby, pairwise
from statistics import fmean

from manyvoices.records import JSON
from manyvoices.scoring.pyramids.aligned_documents import contributions, spans
from manyvoices.scoring.pyramids.scores import LITE, is_present
from manyvoices.scoring.pyramids.units import MarkedPiece, Pyramid, Unit
from manyvoices.summaries.documents import reference_letter
from methods.pyramids.report.summaries import JudgedSummary

COLOURS = 6


def document_detail(
    document: str,
    pyramid: Pyramid,
    summaries: Sequence[JudgedSummary],
    texts: Mapping[str, str],
    measure: str,
) -> JSON:
    """`summaries` are scored and in the systems' order. `texts` has each system's summary."""
    ordered = sorted(pyramid.units, key=lambda x: -x.weight)
    if not ordered:  # The votes were imported without their list of units.
        ordered = [
            Unit(*x)
            for x in {k: v for summary in summaries for k, v in summary.labels.items()}.items()
        ]
    marks = {x.key: {"number": n + 1, "colour": n % COLOURS} for n, x in enumerate(ordered)}
    units: list[JSON] = [
        marks[x.key]
        | {"label": x.label or f"Unit {x.key}", "weight": x.weight, "examples": pyramid.examples(x)}
        | _unit_cells(
            [[present for _, present in summary.votes.get(x.key, [])] for summary in summaries],
            measure,
        )
        for x in ordered
    ]
    numbers, counter = {key: x["number"] for key, x in marks.items()}, count(1)

    def marked(text: str, pieces: Sequence[MarkedPiece]) -> JSON:
        return {"runs": runs(text, pieces, marks), "spans": spans(pieces, numbers)}

    references = [
        {"name": reference_letter(n)} | marked(text, contributions(pyramid, n))
        for n, text in enumerate(pyramid.references)
    ]
    systems = [
        {"name": summary.candidate.system, "score": summary.scores[measure].value}
        | {"scores": {name: score.value for name, score in summary.scores.items()}}
        | {"text": (text := summary.candidate.text or texts.get(summary.candidate.system, ""))}
        | {
            "markings": [
                {"by": by, "number": next(counter)} | marked(text, x) for by, x in summary.markings
            ]
        }
        for summary in summaries
    ]
    return {
        "id": document,
        "text": "".join([*pyramid.references, *(x.label for x in ordered)][:1])[:200],
        "weighted": any(unit.contributors for unit in ordered),
        "tiers": [
            {"weight": weight, "numbers": [x["number"] for x in tier]}
            for weight, tier in groupby(units, lambda x: x["weight"])
        ],
        "units": units,
        "references": references,
        "systems": systems,
        "missed": (missed := sum(x["missed"] for x in units)),
        "mean": (mean := fmean(x.scores[measure].value for x in summaries) if summaries else None),
        "order": [len(units), missed, mean or 0],
    }


def runs(text: str, pieces: Sequence[MarkedPiece], marks: Mapping[str, JSON]) -> list[JSON]:
    """Cuts the text wherever a part begins or ends, and lists the units that end at each cut."""
    parts = [(*x, marks.get(piece.unit or "", {})) for piece in pieces for x in piece.parts]
    cuts = sorted({0, len(text), *(at for start, end, _ in parts for at in (start, end))})
    found = []
    for start, end in pairwise(cuts):
        # The shortest decides the colour, or it would be lost inside a longer one.
        over = sorted(
            (x for x in parts if x[0] <= start and end <= x[1]), key=lambda x: x[1] - x[0]
        )
        run: JSON = {"text": text[start:end]}
        if over:
            run |= {"depth": len(over), "colour": over[0][2].get("colour")}
            run["ends"] = [mark.get("number") for _, last, mark in over if last == end]
        found.append(run)
    return found


def _unit_cells(votes: Sequence[Sequence[bool]], measure: str) -> JSON:
    """Counts who found a unit in each summary. It is missed if it adds to no system's score."""
    counts = any(map(is_present if measure == LITE else any, votes))
    states = ["present" if is_present(x) else "doubted" if any(x) else "absent" for x in votes]
    cells = [
        {"found": sum(x), "of": len(x), "state": y} for x, y in zip(votes, states, strict=True)
    ]
    return {"cells": cells, "missed": any(votes) and not counts}
