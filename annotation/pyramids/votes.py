"""Reads the tables of a lite pyramid: plain lists of units, and votes on them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from annotation.pyramids.documents import DOCUMENT, TEXT, checked
from annotation.pyramids.units import Unit
from projects.errors import InputError, listed, quoted, refuse
from projects.feedback import Feedback
from projects.files.tables import Row, Table
from projects.files.writing import restored
from projects.text import counted, fold, lookalikes

# The names that each column goes by.
UNIT = ("unit", "unit_id", "scu", "scu_id")
ANNOTATOR = ("annotator", "annotator_id", "worker", "worker_id", "rater")
# Beside another name for the document, `id` is the row's own.
DOCUMENT_FIRST = sorted(DOCUMENT, key=lambda x: x in ("id", "item"))
VOTE_COLUMNS = ("system", "label", *DOCUMENT, *UNIT, *ANNOTATOR)
LABELS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "present"), True)
LABELS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "absent"), False)


class Vote(NamedTuple):
    unit: str
    # Empty if the table does not say.
    annotator: str
    present: bool


# By document and system, in the order of the table.
Votes = dict[tuple[str, str], list[Vote]]


def read_votes(table: Table, feedback: Feedback) -> Votes:
    """Where somebody voted twice on a unit of a summary, the first vote counts."""
    columns = [table.column(*DOCUMENT_FIRST), table.column("system"), table.column(*UNIT)]
    label = table.column("label")
    who = next((x for x in ANNOTATOR if x in table.columns), "")
    votes: Votes = defaultdict(list)
    problems, seen, again = [], set(), []
    for row in table.rows:
        try:
            document, system, unit = _names(row, columns)
            vote = Vote(unit, _name(row.cells.get(who, "")), _present(row.cells[label]))
        except InputError as error:
            problems.append(table.problem(row, error))
            continue
        if vote.annotator:
            if (document, system, unit, vote.annotator) in seen:
                again.append(row.place)
                continue
            seen.add((document, system, unit, vote.annotator))
        votes[document, system].append(vote)
    refuse(problems)
    if again:
        feedback.note(
            f"{table.name}: passed over {counted(len(again), 'vote')} by somebody who had voted "
            f"on that unit already: {listed(again)}."
        )
    for what, names in zip(("documents", "systems"), zip(*votes, strict=True), strict=True):
        if groups := lookalikes(names):
            alike = "; ".join(map(listed, groups[:5]))
            feedback.note(f"{table.name}: these count as different {what}: {alike}.")
    return dict(votes)


def read_units(table: Table) -> dict[str, list[Unit]]:
    """By document."""
    columns, text = [table.column(*DOCUMENT_FIRST), table.column(*UNIT)], table.column(*TEXT)
    lists: defaultdict[str, dict[str, str]] = defaultdict(dict)
    problems = []
    for row in table.rows:
        try:
            document, key = _names(row, columns)
            if not (label := checked(row.cells[text]).strip()):
                raise InputError(f"has no {text}.")
            if lists[document].setdefault(key, label) != label:
                raise InputError(f"{quoted(document)} has another unit {quoted(key)} above.")
        except InputError as error:
            problems.append(table.problem(row, error))
    refuse(problems)
    return {document: [Unit(*x) for x in own.items()] for document, own in lists.items()}


def _names(row: Row, columns: Sequence[str]) -> list[str]:
    if not all(names := [_name(row.cells[x]) for x in columns]):
        raise InputError(f"has no {columns[names.index('')]}.")
    return names


@lru_cache(4096)
def _name(cell: str) -> str:
    return restored(cell).strip()


@lru_cache(64)
def _present(cell: str) -> bool:
    if (present := LABELS.get(fold(cell))) is None:
        raise InputError(
            f"the label {quoted(cell)} is not 1 or 0, true or false, yes or no, present or absent."
        )
    return present
