"""Reads a table of votes on pairs, in our layout or in Chatbot Arena's."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter

from annotation.preferences.votes import Votes, style_differences
from projects.errors import InputError, listed, quoted, refuse
from projects.feedback import Feedback
from projects.files.source import Source
from projects.files.tables import Row, Table, read_table
from projects.files.writing import restored
from projects.text import counted, fold, lookalikes

# The left column and its fellow. A winner is the name of one of them, or a tie.
SIDES = {"left": "right", "model_a": "model_b"}
TIES = ("tie", "both_bad", "tie (bothbad)")
PROMPT, TEXTS = ("prompt", "question_id"), ("left_text", "right_text")
_COLUMNS = (*SIDES, *SIDES.values(), "winner", *PROMPT, *TEXTS)


class _Reader:
    """Keeps columns and no rows, and each name once, so that a million votes fit."""

    def __init__(self, with_texts: bool) -> None:
        self.left, self.right, self.scores = list[str](), list[str](), list[float]()
        self.prompts, self.styles = list[str | None](), list[list[float]]()
        self.problems, self.against_itself = list[str](), list[str]()
        self.with_texts, self.width = with_texts, 0
        self.name = cache(lambda cell: restored(cell).strip())

    def lay_out(self, table: Table) -> None:
        first = table.column(*SIDES)
        self.sides = first, table.column(SIDES[first])
        self.cells = itemgetter(*self.sides, table.column("winner"))
        self.score: Callable[[str], float] = cache(partial(_score, *self.sides))
        self.prompt = next((x for x in PROMPT if x in table.columns), "")
        self.texts = itemgetter(*map(table.column, TEXTS)) if self.with_texts else None
        self.width = len(table.columns)

    def take(self, table: Table, row: Row) -> None:
        cells, name = row.cells, self.name
        if len(cells) != self.width:  # In JSON, a later record may bring a column.
            self.lay_out(replace(table, columns=list(cells)))
        left, right, winner = self.cells(cells)
        left, right = name(left), name(right)
        try:
            if not (left and right):
                raise InputError(f"has no system under {self.sides[bool(left)]!r}.")
            score = self.score(winner)
        except InputError as error:
            self.problems.append(table.problem(row, error))
            return
        if left == right:
            self.against_itself.append(row.place)
            return
        self.left.append(left)
        self.right.append(right)
        self.scores.append(score)
        self.prompts.append(name(cells.get(self.prompt, "")) or None)
        if self.texts:
            self.styles.append(style_differences(*map(restored, self.texts(cells))))


def read_preferences(source: Source, feedback: Feedback, with_texts: bool = False) -> Votes:
    read = _Reader(with_texts)
    name = read_table(source, _COLUMNS, read.take).name
    refuse(read.problems)
    if not read.scores:
        raise source.error("has no vote between two different systems.")
    if read.against_itself:
        feedback.note(
            f"{name}: left out {counted(len(read.against_itself), 'vote')} on a system against "
            f"itself: {listed(read.against_itself)}."
        )
    if 0 < (unknown := read.prompts.count(None)) < len(read.prompts):
        feedback.note(
            f"{name}: {read.prompt!r} is empty for {counted(unknown, 'vote')}. Each counts as a "
            "prompt of its own."
        )
    votes = Votes.from_columns(read.left, read.right, read.scores, read.prompts, read.styles)
    if groups := lookalikes(votes.systems):
        alike = "; ".join(map(listed, groups[:5]))
        feedback.note(f"{name}: these count as different systems: {alike}.")
    return votes


def _score(left: str, right: str, winner: str) -> float:
    scores = {left: 1.0, right: 0.0} | dict.fromkeys(TIES, 0.5)
    if (score := scores.get(fold(winner))) is None:
        shown = quoted(winner) if winner.strip() else "empty"
        raise InputError(f"the winner is {shown}, and must be one of {listed(scores)}.")
    return score
