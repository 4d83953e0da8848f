"""Reads what the voter saw, where a table of votes has it: the input and the two outputs."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from manyvoices.errors import InputError, quoted
from manyvoices.files.writers import unescape_formula
from manyvoices.scoring.preferences.vote_columns import INPUT_TEXT, TEXTS, usual_column
from manyvoices.stats.arrays import Indices
from manyvoices.tables.cells import list_in
from manyvoices.tables.table import Table
from manyvoices.text.strings import made_storable

# The turns of a conversation are joined by this, which adds no Markdown to count as a style.
BETWEEN_TURNS = "\n\n"


class BattleTexts(NamedTuple):
    """Each list has an entry for each vote. An input that the table lacks is empty."""

    input: list[str]
    left: list[str]
    right: list[str]


def battle_texts(table: Table, rows: Indices) -> BattleTexts | None:
    """Returns None if the table has no outputs."""
    named = ([usual_column(table, [name]) for name in pair] for pair in TEXTS.items())
    if not (columns := next(filter(all, named), None)):
        return None
    table = table.take(rows)
    if columns[0].startswith("conversation"):
        (asked, left), (_, right) = (zip(*_conversations(table, x), strict=True) for x in columns)
        return BattleTexts(list(asked), list(left), list(right))
    texts = [_texts(table, column) for column in (usual_column(table, INPUT_TEXT), *columns)]
    # Arena's 55k data set has a list of turns in each of the three cells.
    if columns[0].startswith("response") and all(x[:1] == "[" for x in (*texts[1], *texts[2])):
        return BattleTexts(*([_joined_turns(cell) for cell in own] for own in texts))
    return BattleTexts(*texts)


def input_texts(table: Table, rows: Indices) -> list[str]:
    return _texts(table.take(rows), usual_column(table, INPUT_TEXT))


def _texts(table: Table, column: str) -> list[str]:
    return list(map(unescape_formula, table.cells(column))) if column else [""] * len(table)


def _joined_turns(cell: str) -> str:
    # That data set has halves of surrogate pairs in its lists, which `list_in` does not take.
    with suppress(ValueError, TypeError, RecursionError):
        return made_storable(BETWEEN_TURNS.join(filter(None, json.loads(cell))))
    turns = list_in(cell)
    return cell if turns is None else BETWEEN_TURNS.join(turns)


def _conversations(table: Table, column: str) -> Iterator[tuple[str, str]]:
    """Yields what the user said and what the system said.

    MT-Bench has a vote on each turn of a whole conversation, so later turns are cut off.
    """
    turns = _texts(table, usual_column(table, ["turn"]))
    for row, (cell, turn) in enumerate(zip(table.cells(column), turns, strict=True)):
        last = int(turn) if turn.isdecimal() and len(turn) < 9 else None
        try:
            messages = [(x["role"], _content(x["content"])) for x in _messages(cell)]
        except (ValueError, SyntaxError, TypeError, KeyError, RecursionError, MemoryError):
            cause = f"{quoted(column)} is not a list of messages, each with a role and its content."
            raise InputError(table.problem(row, cause)) from None
        asked, answered = (
            made_storable(BETWEEN_TURNS.join([text for x, text in messages if x == role][:last]))
            for role in ("user", "assistant")
        )
        yield asked, answered


def _messages(cell: str) -> Any:
    """A conversation is JSON, or is as pandas prints a list or an array of dicts in a CSV file."""
    with suppress(ValueError):
        return json.loads(cell)
    return ast.literal_eval(cell.replace("}\n {", "}, {"))


def _content(content: Any) -> str:
    """Arena's later data sets cut a message into parts, of which some are pictures."""
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part["text"] for part in content if part["type"] == "text")
