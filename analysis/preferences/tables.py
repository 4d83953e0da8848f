"""Reads a table of votes on pairs, in our layout or in Chatbot Arena's."""

from array import array
from dataclasses import replace
from operator import itemgetter

import numpy as np

from annotation.preferences.votes import STYLES, Vote, Votes, numbered, style_differences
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
    """Keeps each different vote and prompt once, and only their numbers for a row."""

    def __init__(self, with_texts: bool) -> None:
        self.with_texts, self.width = with_texts, 0
        self.votes, self.prompts = list[Vote](), dict[str, int]()
        self.known: dict[tuple[str, str, str], int] = {}
        self.vote_of, self.prompt_of, self.styles = array("i"), array("i"), array("d")
        self.problems, self.against_itself = list[str](), list[str]()

    def lay_out(self, table: Table) -> None:
        first = table.column(*SIDES)
        self.sides = first, table.column(SIDES[first])
        self.cells = itemgetter(*self.sides, table.column("winner"))
        self.prompt = next((x for x in PROMPT if x in table.columns), "")
        self.texts = itemgetter(*map(table.column, TEXTS)) if self.with_texts else None
        self.width = len(table.columns)

    def take(self, table: Table, row: Row) -> None:
        cells, prompts = row.cells, self.prompts
        if len(cells) != self.width:  # In JSON, a later record may bring a column.
            self.lay_out(replace(table, columns=list(cells)))
        if (number := self.known.get(spelled := self.cells(cells))) is None:
            try:
                vote = self.vote(*spelled)
            except InputError as error:
                self.problems.append(table.problem(row, error))
                return
            if vote.left == vote.right:
                self.against_itself.append(row.place)
                return
            number = self.known[spelled] = len(self.votes)
            self.votes.append(vote)
        self.vote_of.append(number)
        self.prompt_of.append(prompts.setdefault(cells.get(self.prompt, ""), len(prompts)))
        if self.texts:
            self.styles.extend(style_differences(*map(restored, self.texts(cells))))

    def vote(self, left: str, right: str, winner: str) -> Vote:
        left, right = restored(left).strip(), restored(right).strip()
        if not (left and right):
            raise InputError(f"has no system under {self.sides[bool(left)]!r}.")
        scores = {self.sides[0]: 1.0, self.sides[1]: 0.0} | dict.fromkeys(TIES, 0.5)
        if (score := scores.get(fold(winner))) is None:
            shown = quoted(winner) if winner.strip() else "empty"
            raise InputError(f"the winner is {shown}, and must be one of {listed(scores)}.")
        return Vote(left, right, score)


def read_preferences(source: Source, feedback: Feedback, with_texts: bool = False) -> Votes:
    read = _Reader(with_texts)
    name = read_table(source, _COLUMNS, read.take).name
    refuse(read.problems)
    if not read.votes:
        raise source.error("has no vote between two different systems.")
    if read.against_itself:
        feedback.note(
            f"{name}: left out {counted(len(read.against_itself), 'vote')} on a system against "
            f"itself: {listed(read.against_itself)}."
        )
    prompts = [restored(x).strip() or None for x in read.prompts]
    if any(prompts) and not all(prompts):
        feedback.note(f"{name}: a vote with no {read.prompt} counts as having one of its own.")
    votes = Votes.of(read.votes).where(np.array(read.vote_of))
    if groups := lookalikes(votes.systems):
        alike = "; ".join(map(listed, groups[:5]))
        feedback.note(f"{name}: these count as different systems: {alike}.")
    return replace(
        votes,
        inputs=numbered(prompts, np.array(read.prompt_of)),
        styles=np.reshape(read.styles, (-1, len(STYLES))) if with_texts else None,
    )
