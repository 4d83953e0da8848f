"""Reads the tables that a study file names: items, and hints for simulated annotators."""

from typing import Any

from annotation.records import ItemRecord
from annotation.tasktypes.base import Hints, TaskType
from projects.errors import InputError, listed, quoted, refuse
from projects.files.source import Source
from projects.files.tables import read_table

MAX_ID = 200


def read_items(source: Source, task_type: TaskType[Any, Any]) -> list[ItemRecord]:
    """Every row as an item, or an error that lists the faulty rows."""
    table = read_table(source, ("id", *task_type.columns))
    table.column("id")
    if task_type.columns:
        table.column(*task_type.columns)
    items, problems = [], []
    first: dict[str, str] = {}
    for row in table.rows:
        cells = dict(row.cells)
        key = cells.pop("id").strip()
        try:
            if not key or len(key) > MAX_ID:
                raise InputError(f"the id is empty, or longer than {MAX_ID} characters.")
            if key in first:
                raise InputError(f"the id {quoted(key)} is also in {first[key]}.")
            first[key] = row.place
            items.append(task_type.read_item(key, cells))
        except InputError as error:
            problems.append(table.problem(row, error))
    if problems and not items:
        problems.insert(0, f"{source.name}: no row is usable. Found {listed(table.columns, 20)}.")
    refuse(problems)
    return items


def read_hints(source: Source) -> Hints:
    """Rows of `item` and `answer`, with how often it is given (`count`) and its `cluster`."""
    table = read_table(source, ("item", "answer", "count", "cluster"))
    item, answer = table.column("item"), table.column("answer")
    hints: dict[str, list[dict[str, str]]] = {}
    for row in table.rows:
        try:
            count = table.number(row.cells.get("count") or "1")
            if count <= 0:
                raise InputError("must be above 0.")
        except InputError as error:
            raise InputError(table.problem(row, f"the count {error}")) from None
        cluster = row.cells.get("cluster", "").strip()
        hint = {"answer": row.cells[answer], "count": str(count), "cluster": cluster}
        hints.setdefault(row.cells[item].strip(), []).append(hint)
    return hints
