"""Reads a document's marked texts back from the report, and lays out one alignment for its page."""

from collections.abc import Sequence

from manyvoices.records import JSON
from manyvoices.scoring.pyramids.alignment import AlignedDocument, MarkedSummary, TokenLink, is_same
from manyvoices.text.segmentation import Stretch


def document_of(detail: JSON) -> AlignedDocument:
    """Rebuilds a document from its details in the report."""
    summaries = [list(map(_marked, x["markings"])) for x in detail["systems"]]
    references = list(map(_marked, detail["references"]))
    return AlignedDocument(detail["id"], references, summaries, detail.get("builder"))


def _marked(shown: JSON) -> MarkedSummary:
    return MarkedSummary(
        "".join(x["text"] for x in shown["runs"]), shown.get("spans", []), shown.get("by")
    )


def drawing(
    reference: MarkedSummary,
    summary: MarkedSummary,
    links: Sequence[TokenLink],
    words: Sequence[Sequence[Stretch]],
    units: Sequence[JSON],
) -> JSON:
    """Lays out two columns with a row for each word, and a line for each link between rows."""
    columns, rows = [], []
    for side, (text, places) in enumerate(zip((reference, summary), words, strict=True)):
        linked = {place for x in links if (place := (x.reference, x.summary)[side])[1]}
        # Where a metric's tokens are not words, they take the place of the words that they cover.
        covered = {at for place in linked for at in range(*place)}
        rest = {piece for place in places for piece in _outside(place, covered)}
        rows.append({place: n for n, place in enumerate(sorted(linked | rest))})
        columns.append(
            [
                {"text": text.text[slice(*place)], "linked": place in linked}
                | {"units": [units[n - 1] for n in sorted(text.units(place))]}
                for place in rows[-1]
            ]
        )
    lines = [
        {"left": rows[0][link.reference], "right": rows[1][link.summary], "weight": link.weight}
        | {"words": (reference.text[slice(*link.reference)], summary.text[slice(*link.summary)])}
        | {"same": is_same(link, reference, summary)}
        for link in links
        if link.reference in rows[0] and link.summary in rows[1]
    ]
    return {"columns": columns, "lines": lines, "rows": max(*map(len, columns), 1)}


def _outside(place: Stretch, covered: set[int]) -> list[Stretch]:
    found: list[Stretch] = []
    for at in (x for x in range(*place) if x not in covered):
        found.append((found.pop()[0] if found and found[-1][1] == at else at, at + 1))
    return found
