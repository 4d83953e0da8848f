"""A group of words under a topic, and how a table's row gives one."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from manyvoices.errors import InputError, quoted
from manyvoices.files.writers import unescape_formula
from manyvoices.tables.cells import list_in
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import fold

# What each column may be called. Words and tags may also have a numbered column each.
NAMES = {
    "topic": ("topic", "name", "category"),
    "words": ("words",),
    "language": ("language", "lang", "subset"),
    "tags": ("tags", "tag"),
}
HEADERS = (*(x for own in NAMES.values() for x in own), "word1", "word2")
# The code for an undetermined language.
NO_LANGUAGE = "und"
MAX_LENGTH = 100
_NUMBERED = re.compile(r"(word|tag)[ _-]?\d+")
# A value that says nothing without its column's name.
_FLAG = re.compile(r"\d+|true|false|yes|no", re.IGNORECASE)


@dataclass(frozen=True)
class WordGroup:
    topic: str
    words: Sequence[str]
    tags: Sequence[str] = ()
    # Words of a game's other groups that are known to fit this topic too.
    also: Sequence[str] = ()


def with_standard_columns(table: Table) -> Table:
    """Renames the columns to the keys of NAMES, and joins the numbered ones into those."""
    found = {name: [x for x in own if x in table.columns][:1] for name, own in NAMES.items()}
    for column in table.columns:
        if numbered := _NUMBERED.fullmatch(column):
            found[f"{numbered[1]}s"].append(column)
    found = {name: own for name, own in found.items() if own}
    others = [x for x in table.columns if not any(x in own for own in found.values())]
    rows = [
        Row(
            row.place,
            {name: _joined(name, own, row.cells) for name, own in found.items()}
            | {x: row.cells[x] for x in others},
        )
        for row in table.rows
    ]
    return table.with_rows(rows)


def _joined(name: str, columns: Sequence[str], cells: Mapping[str, str]) -> str:
    if not _NUMBERED.fullmatch(columns[-1]):
        return unescape_formula(cells[columns[0]])
    parts = []
    for column in columns:
        cell = collapse_spaces(unescape_formula(cells[column]))
        if not _NUMBERED.fullmatch(column):
            parts += entries(unescape_formula(cells[column]))
        elif cell:
            parts.append(f"{column}={cell}" if name == "tags" and _FLAG.fullmatch(cell) else cell)
    text = " | ".join(parts)
    return text if entries(text) == parts else json.dumps(parts, ensure_ascii=False)


def collapse_spaces(text: str) -> str:
    return " ".join(text.split())


def entries(cell: str) -> list[str]:
    """Splits a cell that holds a list, or texts separated by | or by line breaks."""
    if (given := list_in(cell)) is None:
        given = re.split(r"[|\n]", cell)
    return [text for x in given if (text := collapse_spaces(x))]


def repeated(words: Iterable[str]) -> str | None:
    """Returns the first word that occurs twice, whatever its capitals and Unicode form."""
    seen = set()
    for word in words:
        if fold(word) in seen:
            return word
        seen.add(fold(word))
    return None


def read_group(cells: Mapping[str, str]) -> WordGroup:
    """Reads a row of `with_standard_columns`. The caller adds the place to any InputError."""
    topic, words = collapse_spaces(cells["topic"]), entries(cells["words"])
    tags = sorted(set(map(fold, entries(cells.get("tags", "")))))
    if not topic:
        raise InputError("the topic is empty.")
    if len(words) < 2:
        raise InputError(
            f"{quoted(topic)} needs two words or more: in the columns word1, word2 and so on, or "
            "joined by | in the column words."
        )
    if twice := repeated(words):
        raise InputError(f"{quoted(topic)} has the word {quoted(twice)} twice.")
    if len(longest := max(topic, *words, *tags, language_of(cells), key=len)) > MAX_LENGTH:
        raise InputError(f"{quoted(longest)} is longer than {MAX_LENGTH} characters.")
    return WordGroup(topic, words, tags)


def language_of(cells: Mapping[str, str]) -> str:
    return fold(cells.get("language", "")) or NO_LANGUAGE
