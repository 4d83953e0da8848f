"""Reads sentences and systems' outputs: from parallel text files, tables and M2 files."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, ItemRecord
from manyvoices.scoring.corrections.edits import Edit
from manyvoices.scoring.corrections.m2 import is_m2, read_lines, read_m2
from manyvoices.tables.cells import is_missing
from manyvoices.tables.reader import read_table
from manyvoices.tables.references import listed_references, texts_in
from manyvoices.tables.systems import SYSTEM_COLUMNS, with_system_column
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import canonical, counted, fold, storable

MAX_LENGTH = 3000
ID = ("id", "item", "sentence_id")
SOURCE = ("source", "sentence", "original", "src", "text")
OUTPUT = ("text", "output", "hypothesis", "correction")
# A text file's lines are kept under this key until `outputs_by_sentence` gives them their ids.
_BY_LINE = ""
_TABLES = {"", ".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"}
_REFERENCE = re.compile(r"ref(erence)?[ _-]?\d*")


def is_reference(name: str) -> bool:
    """Whether a column's or a system's name says that it holds references."""
    return bool(_REFERENCE.fullmatch(fold(name)))


def sentence_table(source: Source, id_column: str) -> Table:
    """Returns a table with `source`, and any `references` or M2 `edits` as JSON."""
    feedback = ProgressReporter()
    if is_m2(source):
        cells = [
            {
                "source": " ".join(x.tokens),
                "edits": canonical([list(map(_row, y)) for y in x.golds]),
            }
            for x in read_m2(source, feedback)
        ]
    elif not _is_table(source):
        cells = [{"source": line} for line in read_lines(source)]
    else:
        return _gathered(read_table(source, (id_column, *ID, *SOURCE, "reference")), id_column)
    rows = [Row(f"sentence {n}", {id_column: str(n)} | x) for n, x in enumerate(cells, 1)]
    return replace(Table.of_rows(source.name, rows), notes=tuple(feedback.notes))


def sentence_item(key: str, cells: Mapping[str, str]) -> ItemRecord:
    """Makes an item of a row. The caller adds the place to any InputError."""
    private: JSON = dict(cells)
    source, references = _sentence(private.pop("source", "")), private.pop("references", "")
    private.pop("tokenised", None)
    if texts := [_sentence(x) for x in listed_references(references)]:
        private["references"] = texts
    if edits := private.pop("edits", ""):
        private["edits"] = _checked_edits(_json_list(edits), len(source.split()))
    return ItemRecord(key, {"source": source, "tokenised": "edits" in private}, private)


def given_edits(item: ItemRecord) -> list[list[Edit]]:
    """Returns the edits that came from an M2 file, by annotator."""
    golds = item.private.get("edits", [])
    return [[Edit(a, b, tuple(texts), kind) for a, b, texts, kind in own] for own in golds]


def read_hypotheses(source: Source, system: str | None) -> dict[str, JSON]:
    """Returns each system's outputs by sentence, then by rank."""
    if not _is_table(source):
        suffix = PurePath(source.name).suffix[1:]
        name = system or (suffix if is_reference(suffix) else source.stem)
        if is_m2(source):
            raise source.error("is an M2 file. Add it as the sentences, and outputs as text.")
        return {name: {_BY_LINE: read_lines(source)}}
    table = with_system_column(read_table(source, (*SYSTEM_COLUMNS, "rank", *ID, *OUTPUT)))
    key, text = table.column(*ID), _filled(table, OUTPUT)
    names = {row.cells.get("system", "").strip() for row in table.rows}
    if system and len(names) > 1:
        raise source.error(f"holds several systems ({listed(sorted(names))}), so takes no name.")
    systems: dict[str, JSON] = {}
    problems = []
    for row in table.rows:
        name, item, rank = (
            unescape_formula(row.cells.get(x, "")).strip() for x in ("system", key, "rank")
        )
        rank = "1" if is_missing(rank) else rank
        try:
            if not item or (len(names) > 1 and not name):
                raise InputError(f"has no {'system' if item else key}.")
            if not (found := re.fullmatch(r"0*([0-9]{1,4})(?:[.,]0+)?", rank)) or found[1] == "0":
                raise InputError(f"the rank {quoted(rank)} is not a whole number from 1 up.")
            ranked = systems.setdefault(system or name or source.stem, {}).setdefault(item, {})
            if ranked.setdefault(found[1], output := _sentence(row.cells[text])) != output:
                raise InputError(f"{quoted(item)} has another output of rank {found[1]} above.")
        except InputError as error:
            problems.append(table.problem(row, error))
    refuse(problems)
    return systems


def outputs_by_sentence(name: str, outputs: JSON, keys: Sequence[str]) -> JSON:
    if (lines := outputs.get(_BY_LINE)) is None:
        return outputs
    if len(lines) != len(keys):
        raise InputError(
            f"{quoted(name)} has {counted(len(lines), 'line')} for "
            f"{counted(len(keys), 'sentence')}. Each needs one line, even if that is empty."
        )
    try:
        return {key: {"1": _sentence(line)} for key, line in zip(keys, lines, strict=True)}
    except InputError as error:
        raise InputError(f"{quoted(name)} {error}") from None


def _is_table(source: Source) -> bool:
    return source.is_binary or PurePath(source.name).suffix.lower() in _TABLES


def _filled(table: Table, names: Sequence[str]) -> str:
    """Finds a column, and refuses it if all its cells are empty. One empty cell is allowed."""
    column = table.column(*names)
    if len(table.rows) > 1 and not any(row.cells[column].strip() for row in table.rows):
        raise InputError(f"{table.name}: the column {quoted(column)} is empty.")
    return column


def _gathered(table: Table, id_column: str) -> Table:
    text, own = _filled(table, SOURCE), [x for x in table.columns if is_reference(x)]
    key = next((x for x in (id_column, *ID) if x in table.columns), None)
    rows = []
    for number, row in enumerate(table.rows, 1):
        cells = {id_column: row.cells[key] if key else str(number), "source": row.cells[text]}
        cells |= {x: y for x, y in row.cells.items() if x not in (key, text, *own)}
        if own:
            cells["references"] = canonical([text for x in own for text in texts_in(row.cells[x])])
        rows.append(Row(row.place, cells))
    return table.with_rows(rows)


def _sentence(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise InputError(f"has a text of {len(text):,} characters; the most is {MAX_LENGTH:,}.")
    return " ".join(text.split())


def _row(edit: Edit) -> list[Any]:
    return [edit.start, edit.end, list(edit.alternatives), edit.kind]


def _json_list(cell: str) -> list[Any] | None:
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) and storable(value) else None


def _checked_edits(golds: list[Any] | None, length: int) -> list[Any]:
    def sound(edit: object) -> bool:
        match edit:
            case [int(start), int(end), [_, *_] as texts, str()]:
                return 0 <= start <= end <= length and all(isinstance(x, str) for x in texts)
        return False

    if not golds or not all(isinstance(own, list) and all(map(sound, own)) for own in golds):
        raise InputError("its edits are not as a study's file writes them. Rename that column.")
    return golds
