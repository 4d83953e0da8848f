"""A set or list of labels in one cell of a table."""

import json
from collections.abc import Collection, Iterable

from manyvoices.tables.cells import list_in
from manyvoices.text.strings import fold


def join_labels(labels: Iterable[str]) -> str:
    """Joins by `|`, or writes a JSON list where that would be read back as other labels."""
    members = list(labels)
    plain = "|".join(members)
    return plain if split_labels(plain) == members else json.dumps(members, ensure_ascii=False)


def split_labels(cell: str, known: Collection[str] = ()) -> list[str]:
    """Reads a list, or labels joined by `|`. A `|` within a `known` label does not split it."""
    if (members := list_in(cell)) is not None:
        return members
    pieces = cell.split("|")
    if longest := max((label.count("|") for label in known), default=0):
        pieces = _rejoined(pieces, {fold(label) for label in known}, longest + 1)
    return [piece.strip() for piece in pieces if piece.strip()]


def _rejoined(pieces: list[str], known: set[str], most_pieces: int) -> list[str]:
    """Groups neighbouring pieces so that each group is a known label, if that is possible."""
    # For each position from which the rest can be read, where the shortest label there ends.
    ends = {len(pieces): len(pieces)}
    for start in reversed(range(len(pieces))):
        for end in range(start + 1, start + most_pieces + 1):
            if end in ends and fold("|".join(pieces[start:end])) in known:
                ends[start] = end
                break
    if 0 not in ends:
        return pieces
    labels, start = [], 0
    while start < len(pieces):
        labels.append("|".join(pieces[start : ends[start]]))
        start = ends[start]
    return labels


MOST_CODES = 2000
# The value of an item that has no code, where there must be one value.
NONE = "(none)"
