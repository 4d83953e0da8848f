"""Refuses JSON that is past the limits, from its punctuation alone and before any is parsed."""

import json
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from manyvoices.files.limits import MAX_CELL, MAX_NESTING, PYTHON_LIMIT, TOO_DEEP, TOO_LONG
from manyvoices.files.source import Source

# A string that is too long cannot fit in one piece, so only those that cross a border are measured.
_PIECE = MAX_CELL
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"{}[]:,'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"{[")], _STEPS[list(b"}]")] = 1, -1
# An escaped surrogate pair is the longest spelling of one character.
_LONGEST_CHARACTER = 12


def check_json_size(source: Source) -> None:
    """Passes any text that is within the limits, valid or not. The parser finds other faults."""
    # Decoding would take more memory than the check. Only UTF-16 and UTF-32 need it.
    content = source.utf8 if b"\0" in source.content[:4] else source.content
    if len(content) < _PIECE:
        return
    depth, values = 0, 0
    # Records stand at the top in JSON Lines, in a list, or in a list within one object.
    levels = {level: _Records() for level in (1, 2, 3)}
    for marks in _punctuation(source, content):
        depths = depth + np.cumsum(_STEPS[marks], dtype=np.int32)
        depth = int(depths[-1])
        # Records may stand two levels down, and their nesting is counted from there.
        if depths.max() > MAX_NESTING + 2:
            raise source.error(TOO_DEEP)
        values += int(np.count_nonzero(marks == ord(",")))
        if values > PYTHON_LIMIT.cells:
            raise source.error(f"has more than {PYTHON_LIMIT.cells:,} cells.")
        opens, colons = marks == ord("{"), marks == ord(":")
        # An object of objects, keyed by their ids, is no wide row.
        colons[:-1] &= ~opens[1:]
        for level, records in levels.items():
            here = depths == level
            records.add(opens & here, colons & here)
            PYTHON_LIMIT.check(source, records.count, records.widest)
            if records.count > 1:
                break


class _Records:
    """Counts the objects at one level of nesting, and the most keys that one of them has."""

    def __init__(self) -> None:
        self.count = self.widest = self._keys_of_last = 0

    def add(self, opens: NDArray[np.bool_], colons: NDArray[np.bool_]) -> None:
        starts = np.flatnonzero(opens[opens | colons])
        keys = np.diff(starts, prepend=-1, append=np.count_nonzero(colons) + len(starts)) - 1
        keys[0] += self._keys_of_last
        self.count += len(starts)
        self.widest, self._keys_of_last = max(self.widest, int(keys.max())), int(keys[-1])


def _punctuation(source: Source, content: bytes) -> Iterator[NDArray[np.uint8]]:
    """Yields the marks that stand outside strings, piece by piece, and refuses a long string."""
    start, in_string, opening = 0, False, 0
    while start < len(content):
        piece = content[start : start + _PIECE]
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            piece = piece.removesuffix(b"\\") or piece  # An escape is not cut in two.
        if b'"' in piece:
            if in_string:
                _check_string(source, content, opening, start + piece.find(b'"'))
            opening = start + piece.rfind(b'"')
        marks = np.frombuffer(piece.translate(None, _NOT_PUNCTUATION), np.uint8)
        quotes = marks == ord('"')
        inside = np.logical_xor.accumulate(quotes) ^ in_string
        in_string = bool(inside[-1]) if len(marks) else in_string
        if len(outside := marks[~(inside | quotes)]):
            yield outside
        start += len(piece)


def _check_string(source: Source, content: bytes, opening: int, closing: int) -> None:
    length = closing - opening - 1
    if MAX_CELL < length <= _LONGEST_CHARACTER * MAX_CELL:
        with suppress(ValueError):
            length = len(json.loads(content[opening : closing + 1], strict=False))
    if length > MAX_CELL:
        line = content.count(b"\n", 0, opening) + 1
        raise source.error(f"{TOO_LONG}.", f"line {line}")
