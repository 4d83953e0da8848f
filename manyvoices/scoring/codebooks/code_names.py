"""Finds the code that a file means by a key, a name or a path, of any version of the codebook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from manyvoices.errors import InputError, listed, quoted
from manyvoices.scoring.codebooks.codes import Codebook
from manyvoices.tables.cells import trimmed
from manyvoices.tables.label_sets import NONE, split_labels
from manyvoices.text.strings import fold

# What programs and people put between the levels of a path, as in Travel > Buses.
_LEVEL = re.compile(r"\s*(?:›|->|>|::?|/|\\+)\s*")

_NO_CODE = ("", NONE, "none", "no code", "no codes", "uncoded")
_MOST_PIECES = 6


class CodeNames:
    def __init__(self, versions: Sequence[Codebook]) -> None:
        """The present version comes last."""
        self.book = book = versions[-1]
        in_use = [code.key for code, _ in book.tree]
        self._present = _names(book, in_use)
        # These are tried in turn, for a text that is neither a key nor a present name.
        self._others = [_names(x, x.codes.keys() & book.codes.keys()) for x in reversed(versions)]
        by_key = defaultdict[str, list[str]](list)
        for key in book.codes:
            by_key[_plain(key)].append(key)
        self._others.append(by_key)
        self._piped = [code.label for code in book.codes.values() if "|" in code.label]

    def knows(self, text: str) -> bool:
        return bool(self._candidates(text))

    def in_cell(self, cell: str) -> list[str]:
        """The names in a cell, known or not. A code's own name may hold a comma or a semicolon."""
        if self.knows(cell):
            return [cell]
        if fold(cell) in _NO_CODE:
            return []
        if (names := split_labels(cell, self._piped)) != [cell.strip()]:
            return names
        for separator in "\n;,":
            names = self._rejoined(cell.split(separator), separator)
            if any(map(self.knows, names)):
                return [name.strip() for name in names if name.strip()]
        return [cell.strip()]

    def _rejoined(self, pieces: list[str], separator: str) -> list[str]:
        """Joins neighbouring pieces again where they make the longest known name."""
        names, start = [], 0
        while start < len(pieces):
            ends = range(min(start + _MOST_PIECES, len(pieces)), start, -1)
            end = next((n for n in ends if self.knows(separator.join(pieces[start:n]))), start + 1)
            names.append(separator.join(pieces[start:end]))
            start = end
        return names

    def in_heading(self, heading: str) -> str:
        """The name of the code that a column of ones and zeros is for, or "" if there is none."""
        bare = re.sub(r"(?i)\A(code|label|tag|theme|category|is|has)s?[\s_.:=-]+", "", heading)
        spellings = (heading, bare, re.sub("[_.]", " ", heading), re.sub("[_.]", " ", bare))
        return next(filter(self.knows, spellings), "")

    def key(self, text: str) -> str:
        """The code's key, or that of the code it was merged into. Call `knows` first.

        A code that was split or retired keeps its own key, as it does in an answer given here.
        """
        book, found = self.book, self._candidates(text)
        if len(found) > 1:
            paths = (" › ".join(code.label for code in book.path(key)) for key in found)
            raise InputError(
                f"{quoted(text)} could be any of the codes {listed(paths)}, whose keys are "
                f"{listed(found)}. Write a path or a key that fits only one."
            )
        if not book.codes[found[0]].codable:
            raise InputError(f"{quoted(text)} is a heading, which cannot be given as a code.")
        return found[0]

    def _candidates(self, text: str) -> list[str]:
        name = _plain(text)
        found = self._present.get(name, [])
        if (key := text.strip()) in self.book.codes:
            # A key settles a name that several codes share, but not another code's name.
            found = [key] if key in found else [key, *found]
        found = found or next((names[name] for names in self._others if name in names), [])
        codable = [key for key in found if self.book.codes[key].codable] or found
        return sorted({self.book.heir(key) or self.book.after_merges(key) for key in codable})


def _names(book: Codebook, keys: Iterable[str]) -> dict[str, list[str]]:
    """The codes by their labels, and by each end of their paths."""
    found = defaultdict[str, list[str]](list)
    for key in keys:
        labels = [code.label for code in book.path(key)]
        for start in range(len(labels)):
            found[_plain(">".join(labels[start:]))].append(key)
    return found


def _plain(text: str) -> str:
    """Also drops the `.0` that pandas gives to a code that is a whole number."""
    return re.sub(r"\A(\d+)\.0\Z", r"\1", _LEVEL.sub(">", fold(trimmed(text))))
