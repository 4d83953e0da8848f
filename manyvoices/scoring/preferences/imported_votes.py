"""Reads a table of votes as judgements to import, each with the battle that its voter saw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from manyvoices.errors import InputError
from manyvoices.importers.batch import ImportBatch, ImportedJudgement, shortened
from manyvoices.importers.times import not_a_time, read_times
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.samples import NO_INPUT, NO_TEXT, turn_id
from manyvoices.scoring.preferences.tables import VoteTable, read_votes
from manyvoices.scoring.preferences.vote_columns import INPUT_ID, VoteOptions, usual_column
from manyvoices.scoring.preferences.vote_texts import BattleTexts, battle_texts, input_texts
from manyvoices.scoring.preferences.winners import Outcome
from manyvoices.tables.cells import is_missing
from manyvoices.tables.table import Table
from manyvoices.text.strings import digest

# This leaves room in an item's key for a system's name or a checksum.
_LONGEST_ID = 100
_TIME = ("tstamp", "timestamp", "time", "created")


class Battle(NamedTuple):
    """Two outputs for one input. Each pair of values has the left one first."""

    # NO_INPUT if the file names none.
    input_id: str
    input_text: str
    systems: tuple[str, str]
    # Both are NO_TEXT if the file lacks them.
    outputs: tuple[str, str]
    # Whether the id is from a column of ids, and was not made from the input's text.
    has_own_id: bool


@dataclass(slots=True, kw_only=True)
class ImportedVote(ImportedJudgement):
    """Its `values` have "left", "right", "tie" or "both_bad" for each criterion.

    The criterion is "" if the file does not name it. `item` becomes a pair's key once a stage is
    chosen. Until then it is equal for votes on the same input and systems.
    """

    battle: Battle


def vote_batch(
    table: Table,
    options: VoteOptions,
    criteria: Sequence[str],
    dates: str,
    feedback: ProgressReporter,
) -> ImportBatch:
    """`criteria` are the columns that each hold the winners on one criterion, if there are such."""
    by_row: dict[int, ImportedVote] = {}
    for criterion in criteria or [""]:
        votes = read_votes(table, replace(options, winner=criterion or options.winner), feedback)
        if "simulated" in _cells(votes, "annotator_kind"):
            raise InputError(f"{table.name}: has simulated votes, which cannot count as people's.")
        named = [criterion or name for name in _cells(votes, "criterion")]
        winners = [Outcome(outcome).name.lower() for outcome in votes.outcomes.tolist()]
        imported = _without_answers(votes, dates)
        for row, vote, name, winner in zip(votes.rows, imported, named, winners, strict=True):
            by_row.setdefault(row, vote).values[name] = winner
    return ImportBatch(table.name, judgements=[by_row[row] for row in sorted(by_row)])


def _without_answers(votes: VoteTable, dates: str) -> list[ImportedVote]:
    columns = _cells(votes, votes.columns.annotator), _times(votes, dates), votes.by_model.tolist()
    imported = []
    for n, (battle, name, time, by_model) in enumerate(zip(_battles(votes), *columns, strict=True)):
        place = votes.place(n)
        topic = f"{votes.table.name} {place}" if battle.input_id == NO_INPUT else battle.input_id
        item = "\n".join([topic, *sorted(battle.systems)])
        # A model's vote needs a name, or it would count as an unnamed person's.
        voter = name or ("model" if by_model else "")
        imported.append(ImportedVote(place, item, voter, {}, time, by_model, battle=battle))
    return imported


def _battles(votes: VoteTable) -> list[Battle]:
    prompts, ids = _cells(votes, votes.columns.prompt), _cells(votes, *INPUT_ID)
    # The inputs must be those of `score preferences`, so ids are used only if they make the same.
    has_ids = any(ids) and len({*ids}) == len({*prompts}) == len({*zip(ids, prompts, strict=True)})
    empty = [""] * len(votes)
    texts = battle_texts(votes.table, votes.rows)
    texts = texts or BattleTexts(input_texts(votes.table, votes.rows), empty, empty)
    names, battles = np.array(votes.systems, object), []
    columns = prompts, ids, _cells(votes, "turn"), names[votes.left], names[votes.right]
    for prompt, own_id, turn, left, right, text, *outputs in zip(*columns, *texts, strict=True):
        key = shortened(own_id, _LONGEST_ID) if has_ids and own_id else _id_for(prompt)
        key = turn_id(key, turn) if prompt else NO_INPUT
        shown = (outputs[0], outputs[1]) if any(outputs) else (NO_TEXT, NO_TEXT)
        text = text if has_ids or text.strip() else prompt
        battles.append(Battle(key, text, (left, right), shown, has_ids))
    return battles


def _id_for(prompt: str) -> str:
    """A column of prompts may hold their ids or their texts."""
    return prompt if re.fullmatch(rf"\S{{1,{_LONGEST_ID}}}", prompt) else digest(prompt)[:10]


def _times(votes: VoteTable, dates: str) -> list[datetime | None]:
    cells = _cells(votes, *_TIME)
    times = read_times(cells, votes.table.name, dates)
    if not any(times):  # The column holds something else, such as the seconds that a vote took.
        return times
    unread = [not (time or is_missing(cell)) for time, cell in zip(times, cells, strict=True)]
    votes.refuse(np.array(unread), lambda vote: not_a_time(cells[vote]))
    return times


def _cells(votes: VoteTable, *names: str) -> list[str]:
    """Each vote's value in the first of these columns that there is. A missing one is empty."""
    ids = votes.ids(usual_column(votes.table, filter(None, names)))
    return list(ids.mapped([*ids.values, ""], object))
