"""Gives each judgement a row of its own, in a table that packs an item's judgements into one."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.json_records import cell_text
from manyvoices.importers.options import ImportOptions
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.roles import (
    ANNOTATOR_COLUMNS,
    ANNOTATOR_NAMES,
    LABEL_NAMES,
    NUMBERED_ANNOTATOR,
    RoleGuess,
)
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import list_in, trimmed
from manyvoices.tables.table import Table, text_column
from manyvoices.text.strings import fold

_PEOPLE = rf"(.*[ _.-])?({ANNOTATOR_NAMES}|user)s?([ _.-]?(id|name)s?)?"
_LABELS = rf"(.*[ _.-])?({LABEL_NAMES}|vote)s?"
_SLOT = re.compile(r"(.*?)(?:[ _.-]?(\d+)| \((\d+)\))?")
# A column's first cells say whether it is worth reading whole.
_FIRST_CELLS = 20


def unpacked(table: Table, options: ImportOptions, feedback: ProgressReporter) -> Table:
    if options.annotator_per_file or len(options.annotators) > 1 or options.lists == "sets":
        return table
    table = _with_slots_stacked(_with_records_spread(table), feedback)
    named = [fold(x) for x in options.annotators if fold(x) in table.columns]
    for people in named or [x for x in table.columns if re.fullmatch(_PEOPLE, x)]:
        if _holds_lists(table, people, joined=people.endswith("s")):
            return _by_parallel_lists(table, people, options, feedback)
    guess = RoleGuess(table)
    if named or guess.named(*ANNOTATOR_COLUMNS) or len(guess.named(NUMBERED_ANNOTATOR)) > 1:
        return table
    candidates = [x for x in map(fold, options.labels) if x in table.columns] or guess.named(
        _LABELS
    )
    if (column := next((x for x in candidates if _holds_lists(table, x)), None)) is None:
        return table
    lists = [_members(cell) for cell in table.cells(column)]
    if not _are_annotators(table.name, column, lists, options):
        return table
    feedback.note(f"{table.name}: took each label in {quoted(column)} for another annotator's.")
    return _as_label(_exploded(table, {column: lists}), column, options)


def _first_cells(table: Table, column: str) -> list[str]:
    return list(filter(None, map(trimmed, table.data[column][:_FIRST_CELLS].to_pylist())))


def _holds_lists(table: Table, column: str, joined: bool = False) -> bool:
    cells = _first_cells(table, column)
    if joined and any(len(_members(cell)) > 1 for cell in cells):
        return True
    return any(list_in(cell) is not None for cell in cells) and all(
        list_in(cell) is not None or cell.startswith("[") for cell in cells
    )


def _members(cell: str) -> list[str]:
    """Unlike in a set, a missing member keeps its place."""
    text = trimmed(cell)
    with suppress(ValueError, RecursionError):
        if isinstance(members := json.loads(text, parse_constant=lambda _: None), list):
            return list(map(cell_text, members))
    if (listed_members := list_in(text)) is not None:
        return listed_members
    pieces = re.split(r"[,;|]", text.removeprefix("[").removesuffix("]")) if text else []
    return ["" if x.strip() == "None" else x.strip().strip("'\"") for x in pieces]


def _by_parallel_lists(
    table: Table, people: str, options: ImportOptions, feedback: ProgressReporter
) -> Table:
    names = [_members(cell) for cell in table.cells(people)]
    joined = not _holds_lists(table, people)
    lists = {people: names}
    for column in table.columns:
        is_label = bool(re.fullmatch(_LABELS, column))
        if column != people and (_holds_lists(table, column, joined and is_label)):
            own = [_members(cell) for cell in table.cells(column)]
            odd = [n for n in range(len(own)) if len(own[n]) != len(names[n])]
            if not odd:
                lists[column] = own
            elif is_label and len(odd) <= len(own) / 2:
                sizes = f"{len(own[odd[0]])} entries, and {quoted(people)} {len(names[odd[0]])}"
                raise InputError(table.problem(odd[0], f"{quoted(column)} has {sizes}."))
    if len(lists) == 1:
        cause = f"{quoted(people)} lists several annotators, but no column lists as many labels."
        raise InputError(f"{table.name}: {cause}")
    feedback.note(f"{table.name}: read the lists in {listed(lists)} side by side.")
    table = _exploded(table, lists)
    labels = [x for x in lists if x != people and re.fullmatch(_LABELS, x)]
    if len(lists) == 2 and labels:
        table = _as_label(table, labels[0], options)
    keeps_name = options.annotators or "annotator" in table.columns
    return table if keeps_name else table.renamed({people: "annotator"})


def _are_annotators(
    file: str, column: str, lists: Sequence[Sequence[str]], options: ImportOptions
) -> bool:
    if options.lists or options.level:
        return options.lists == "annotators" if options.lists else options.level != "set"
    # A set cannot hold a label twice.
    if any(len(set(labels)) < len(labels) for labels in lists):
        return True
    if all(len(labels) < 2 for labels in lists):
        return False
    raise AmbiguousFile(
        file,
        f"{quoted(column)} holds lists, and no column names the annotator.",
        Reading("a list is one person's set of labels", "give --lists sets", {"lists": "sets"}),
        Reading(
            "it has one label from each of several people",
            "give --lists annotators",
            {"lists": "annotators"},
        ),
    )


def _exploded(table: Table, lists: Mapping[str, Sequence[Sequence[str]]]) -> Table:
    sizes = [len(members) for members in next(iter(lists.values()))]
    if not sum(sizes):
        raise InputError(f"{table.name}: holds no judgements.")
    rows = np.repeat(np.arange(len(table)), sizes)
    cells = {name: text_column(x for each in own for x in each) for name, own in lists.items()}
    return _with_columns(table, rows, cells)


def _with_columns(table: Table, rows: np.ndarray, cells: Mapping[str, Any]) -> Table:
    """These rows, with other cells in some columns. Each keeps its number, to name its item."""
    if table.index is None or len(table.index.unique()) < len(table):
        table = replace(table, index=row_numbers(len(table)))
    table = table.take(rows)
    return replace(table, data=pa.table({x: table.data[x] for x in table.columns} | dict(cells)))


def row_numbers(count: int) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(np.arange(1, count + 1)).cast(pa.string())])


def _as_label(table: Table, column: str, options: ImportOptions) -> Table:
    """Beside the people's own labels, a column called `label` is the one that was chosen."""
    if column == "label" or options.labels:
        return table
    return table.renamed({"label": "final label", column: "label"})


def _with_records_spread(table: Table) -> Table:
    """Makes parallel lists of a column such as `[{"annotator": "a", "label": "x"}, …]`."""
    for column in table.columns:
        first = _first_cells(table, column)[:1]
        if not (first and first[0].startswith(("[{", "{")) and _record_lists(first[0])):
            continue
        records = [_record_lists(cell) for cell in table.cells(column)]
        if faulty := [n for n, x in enumerate(records) if x is None]:
            raise InputError(table.problem(faulty[0], f"{quoted(column)} lists no annotators."))
        names = dict.fromkeys(name for record in records for name in record or ())
        kept = table.select([x for x in table.columns if x != column])
        kept = kept.renamed({x: f"final {x}" for x in names})
        spread = {
            name: text_column(json.dumps((record or {}).get(name, [])) for record in records)
            for name in names
        }
        return replace(kept, data=pa.table({x: kept.data[x] for x in kept.columns} | spread))
    return table


def _record_lists(cell: str) -> dict[str, list[Any]] | None:
    """A list of records, a record of lists, or labels by annotator. None for anything else."""
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        if not (value := json.loads(cell or "[]")):
            return {}
        if isinstance(value, list):
            names = dict.fromkeys(name for record in value for name in record.keys())  # noqa: SIM118
            value = {name: [record.get(name) for record in value] for name in names}
        elif all(re.fullmatch(NUMBERED_ANNOTATOR, fold(name)) for name in value):
            value = {"annotator": list(value), "label": list(value.values())}
        lists = {fold(name): x for name, x in value.items() if isinstance(x, list)}
        if len(lists) == len(value) > 1 and any(re.fullmatch(_PEOPLE, name) for name in lists):
            return lists
    return None


def _with_slots_stacked(table: Table, feedback: ProgressReporter) -> Table:
    """Reads `worker1, label1, worker2, label2`, where each label has its annotator beside it."""
    slots: dict[str, dict[str, str]] = {}
    for column in table.columns:
        if found := _SLOT.fullmatch(column):
            slots.setdefault(found[1], {})[found[2] or found[3] or "1"] = column
    people = next((x for x in slots if len(slots[x]) > 1 and re.fullmatch(_PEOPLE, x)), None)
    stems = [x for x in slots if people and slots[x].keys() == slots[people].keys()]
    labels = [x for x in stems if re.fullmatch(_LABELS, x) and x != people]
    if not (people and labels):
        return table
    numbers, height = list(slots[people]), len(table)

    def stacked(stem: str) -> pa.ChunkedArray:
        chunks = (chunk for n in numbers for chunk in table.data[slots[stem][n]].chunks)
        return pa.chunked_array(chunks, pa.string())

    # The rows stay in the file's order, and a slot that nobody filled has none.
    order = np.arange(height * len(numbers)).reshape(len(numbers), height).T.ravel()
    filled = np.array([bool(trimmed(x)) for x in stacked(people).to_pylist()])
    filled |= np.array([bool(trimmed(x)) for x in stacked(labels[0]).to_pylist()])
    order = order[filled[order]]
    used = {column for stem in stems for column in slots[stem].values()}
    feedback.note(f"{table.name}: took {listed(slots[people].values())} for annotators' names.")
    rest = table.select([x for x in table.columns if x not in used])
    rest = rest if rest.columns else rest.with_first_column("item", row_numbers(height))
    return _with_columns(rest, order % height, {x: stacked(x).take(order) for x in stems})
