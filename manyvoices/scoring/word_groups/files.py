"""Reads games, and attempts at them, from tables with a row for each group or each game."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.json_records import cell_text
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.word_groups.games import COUNTS, Attempt, Game
from manyvoices.scoring.word_groups.groups import (
    HEADERS,
    WordGroup,
    collapse_spaces,
    entries,
    language_of,
    read_group,
    repeated,
    with_standard_columns,
)
from manyvoices.tables.reader import read_table
from manyvoices.tables.systems import SYSTEM_COLUMNS, with_system_column
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import counted, fold, storable

COLUMNS = (*HEADERS, "game", "item", "size", "groups", "candidates", "annotator", *SYSTEM_COLUMNS)


def read_games(source: Source) -> dict[str, Game]:
    table = _group_rows(source)
    table.column("topic")
    rows, games, problems = defaultdict[str, list[Row]](list), {}, []
    for row in table.rows:
        rows[_game_id(table, row)].append(row)
    for key, own in rows.items():
        groups, row = [], own[0]
        try:
            for row in own:
                groups.append(read_group(row.cells))
            games[key] = _game(key, groups, own)
        except InputError as error:
            problems.append(table.problem(row, error))
    refuse(problems)
    return games


def _game(key: str, groups: Sequence[WordGroup], rows: Sequence[Row]) -> Game:
    name, lengths = f"the game {quoted(key)}", [len(x.words) for x in groups]
    if len(languages := sorted({language_of(x.cells) for x in rows})) > 1:
        raise InputError(f"{name} is in {listed(languages)}. Give each game an id of its own.")
    if len(groups) not in COUNTS or len(set(lengths)) > 1 or lengths[0] not in COUNTS:
        raise InputError(
            f"{name} has {counted(len(groups), 'group')}, of {listed(lengths)} words. It needs 2 "
            "to 4 groups, with the same number of words, from 2 to 4."
        )
    if twice := repeated(word for x in groups for word in x.words):
        raise InputError(f"{name} has the word {quoted(twice)} twice.")
    cells = [x.cells.get("candidates", "").strip() for x in rows]
    if cells[0].startswith("{"):
        cells = list(map(cell_text, _parsed(cells[0], dict, "candidates").values()))
    given = list(map(entries, cells))
    if any(given) and (len(given) != len(groups) or not all(cells)):
        raise InputError(f"{name} needs candidates for each of its topics, or for none.")
    return Game(key, languages[0], groups, given if any(given) else ())


def read_attempts(
    source: Source, games: Mapping[str, Game], feedback: ProgressReporter
) -> dict[str, list[Attempt]]:
    """Returns attempts by system. A game's rows from one system and annotator are one attempt."""
    table, problems = with_system_column(_group_rows(source)), []
    attempts = defaultdict[tuple[str, str, str], list[WordGroup]](list)
    for row in table.rows:
        system, annotator = (collapse_spaces(row.cells.get(x, "")) for x in ("system", "annotator"))
        if (key := _game_id(table, row)) not in games:
            cause = f"there is no game {quoted(key)}. The games are {listed(games, 3)}."
            problems.append(table.problem(row, cause))
        elif words := entries(row.cells["words"]):
            group = WordGroup(collapse_spaces(row.cells.get("topic", "")), words)
            attempts[system or PurePath(source.name).stem, key, annotator].append(group)
    refuse(problems)
    systems, irregular = defaultdict[str, list[Attempt]](list), []
    for (system, key, annotator), groups in sorted(attempts.items()):
        systems[system].append(Attempt(key, groups, annotator))
        given = sorted(fold(word) for x in groups for word in x.words)
        shaped = all(len(x.words) == games[key].shape[1] for x in groups)
        irregular += [key] * (not shaped or given != sorted(map(fold, games[key].words)))
    if not any(len(x.words) > 1 for own in attempts.values() for x in own):
        raise source.error("no group has two words. Join a group's words by |.")
    feedback.note_lookalikes(table.name, systems=systems)
    if unnamed := sum(not x.topic for own in attempts.values() for x in own):
        feedback.note(f"{table.name}: no 'name', and so no topic, for {counted(unnamed, 'group')}.")
    if irregular:
        feedback.note(
            f"{table.name}: scored as given, though not the game's words once each in groups of "
            f"its size: {counted(len(irregular), 'attempt')}, "
            f"at {listed(dict.fromkeys(irregular), 5)}."
        )
    return systems


def _group_rows(source: Source) -> Table:
    table = read_table(source, COLUMNS)
    if "groups" in table.columns and not {"words", "word1"} & set(table.columns):
        table = table.with_rows([x for row in table for x in _unfolded(table, row)])
    (table := with_standard_columns(table)).column("words", "word1")
    return table


def _unfolded(table: Table, row: Row) -> Iterator[Row]:
    try:
        groups = _parsed(row.cells["groups"], list, "groups")
        if not all(isinstance(x, dict) for x in groups):
            raise InputError("each of the 'groups' must be an object, with a topic and words.")
    except InputError as error:
        raise InputError(table.problem(row, error)) from None
    for group in groups:
        yield Row(row.place, row.cells | {fold(k): cell_text(v) for k, v in group.items()})


def _parsed(cell: str, kind: type, column: str) -> Any:
    try:
        if isinstance(value := json.loads(cell), kind) and storable(value):
            return value
    except (ValueError, RecursionError):
        pass
    raise InputError(f"{column!r} must be a JSON {'list' if kind is list else 'object'}.")


def _game_id(table: Table, row: Row) -> str:
    """Adds the language and size to the id if there is a `size`, as numbers then repeat."""
    if not (key := row.cells[table.column("game", "item", "id")].strip()):
        raise InputError(table.problem(row, "the game's id is empty."))
    size = fold(row.cells.get("size", ""))
    return f"{language_of(row.cells)}/{size}/{key}" if size and "/" not in key else key
