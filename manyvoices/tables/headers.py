"""Tells a table's header from the title and notes above it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from manyvoices.files.limits import MAX_COLUMNS
from manyvoices.text.strings import fold

Line = tuple[int, list[str]]

# The header is sought among this many lines, and judged by up to SAMPLE lines.
DEPTH = 30
SAMPLE = 200

# Common column names, which reveal a header when the caller expects no particular names.
_USUAL = re.compile(
    "(id|item|name|text|sentence|word|question|answer|prompt|response|comment|review|label"
    "|content|description|caption|image|audio|video|file|url)s?"
)
_NUMBER = re.compile(r"[+-]?\d[\d.,:/ -]*")


@dataclass(frozen=True)
class RowShape:
    """What a line that is not empty looks like."""

    number: int
    width: int
    filled: dict[int, str]
    numeric: set[int]
    expected: int
    # How many cells are expected or common column names.
    names: int
    # Whether it reads as a sentence, with a space after every separator.
    prose: bool


def shapes(lines: Iterable[Line], expected: Collection[str]) -> list[RowShape]:
    """The shapes of the first lines that are not empty."""
    used = (line for line in lines if "".join(line[1]).strip())
    return [_shape(number, cells, expected) for number, cells in islice(used, SAMPLE)]


def find_header(lines: list[RowShape]) -> int:
    """The header's index. It is 0, unless all lines above a later one are plainly notes.

    It errs towards the top: a user sees at once that a title was taken for the header, but would
    not notice the rows that are lost above a wrong, lower header.
    """
    for index in reversed(range(1, min(len(lines), DEPTH))):
        above, header, below = lines[:index], lines[index], lines[index + 1 :]
        if header.expected > max(1, *(line.expected for line in above)):
            return index
        if _could_head(header, below) and all(_is_note(x, above, header, below) for x in above):
            return index
    return 0


def _shape(number: int, cells: list[str], expected: Collection[str]) -> RowShape:
    filled = {n: cell.strip()[:100] for n, cell in enumerate(cells[:MAX_COLUMNS]) if cell.strip()}
    names = set(map(fold, filled.values()))
    spaced = all(cells[n].startswith(" ") for n in list(filled)[1:])
    return RowShape(
        number,
        len(cells),
        filled,
        numeric={n for n, cell in filled.items() if _NUMBER.fullmatch(cell)},
        expected=len(names.intersection(expected)),
        names=sum(name in expected or bool(_USUAL.fullmatch(name)) for name in names),
        prose=spaced and (len(filled) > 1 or any(" " in cell for cell in filled.values())),
    )


def _could_head(header: RowShape, below: list[RowShape]) -> bool:
    if header.names:
        return True
    if header.prose or not below:
        return False
    if len(header.filled) == 1:
        # A word stands out as a name only above sentences.
        return not header.numeric and 2 * sum(line.prose for line in below) > len(below)
    return header.width == Counter(line.width for line in below).most_common(1)[0][0]


def _is_note(
    line: RowShape, above: list[RowShape], header: RowShape, below: list[RowShape]
) -> bool:
    """Whether it is a comment or has two signs of a note. One sign also occurs within tables."""
    if len(line.filled) == 1 and line.filled.get(0, "").startswith("# "):
        return True
    # An empty row above the header is a sign only if the rows below are not spaced like that too.
    gap = header.number - above[-1].number > (below[0].number - header.number if below else 1)
    sparse = 2 * len(line.filled) <= len(header.filled)
    misfit = sparse or line.width != header.width
    if line.names > header.names or (line.names == header.names > 0 and not (gap and misfit)):
        return False
    if len(header.filled) == 1 and len(above) > 1 and not gap:
        return False
    over_numbers = bool(below and below[0].numeric.intersection(header.filled))
    signs = [
        misfit,
        sparse and _is_title(line, header, gap),
        gap and (misfit or len(above) == 1 or header.names > 1),
        line.prose and not header.prose,
        header.names > line.names,
        not header.numeric and (bool(line.numeric) or over_numbers),
    ]
    looks_like_data = bool(header.numeric) and not header.names
    return sum(signs) - looks_like_data >= 2


def _is_title(line: RowShape, header: RowShape, gap: bool) -> bool:
    """Whether this is one cell, and not the only name in a header whose other columns have none."""
    if len(line.filled) > 1:
        return False
    [(column, text)] = line.filled.items()
    after_index = column == max(header.filled) and len(header.filled) == 2
    over_data = bool(header.numeric) and not header.names and line.width == header.width
    return gap or not (after_index or over_data or (text.islower() and text.isidentifier()))
