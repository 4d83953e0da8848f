"""Reads a table of votes on pairs, in our layout or in Chatbot Arena's."""

from array import array
from operator import itemgetter

import numpy as np

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.votes import STYLES, Votes, numbered, style_differences
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import counted, fold

# Maps each name for the left column to that for the right. A winner is one of these, or a tie.
SIDES = {"left": "right", "model_a": "model_b"}
TIES = ("tie", "both_bad", "tie (bothbad)")
PROMPT, TEXTS = ("prompt", "question_id"), ("left_text", "right_text")
ANNOTATOR = ("annotator", "judge", "worker", "rater")
_COLUMNS = (*SIDES, *SIDES.values(), "winner", *PROMPT, *ANNOTATOR, *TEXTS)


class _VoteReader:
    """Parses each distinct value once, and stores the rows as numeric codes."""

    def __init__(self, with_texts: bool) -> None:
        self.with_texts, self.width = with_texts, 0
        self.systems, self.spellings = dict[str, int](), dict[str, int]()
        self.winners, self.prompts = dict[str, float](), dict[str, int]()
        self.annotators = dict[str, int]()
        # Five for each vote: left, right, score, prompt and annotator.
        self.numbers, self.styles = list[float](), array("d")
        self.problems, self.against_itself = list[str](), list[str]()

    def find_columns(self, table: Table) -> None:
        first = table.column(*SIDES)
        self.sides = first, table.column(SIDES[first])
        self.cells = itemgetter(*self.sides, table.column("winner"))
        self.prompt = next((x for x in PROMPT if x in table.columns), "")
        self.annotator = next((x for x in ANNOTATOR if x in table.columns), "")
        self.texts = itemgetter(*map(table.column, TEXTS)) if self.with_texts else None
        self.width = len(table.columns)

    def take(self, table: Table, row: Row) -> None:
        cells, spellings, prompts = row.cells, self.spellings, self.prompts
        left, right, winner = self.cells(cells)
        if not (left in spellings and right in spellings and winner in self.winners):
            try:
                self.learn(left, right, winner)
            except InputError as error:
                self.problems.append(table.problem(row, error))
                return
        if (first := spellings[left]) == (second := spellings[right]):
            self.against_itself.append(row.place)
            return
        prompt = prompts.setdefault(cells.get(self.prompt, ""), len(prompts))
        annotator = self.annotators.setdefault(cells.get(self.annotator, ""), len(self.annotators))
        self.numbers += first, second, self.winners[winner], prompt, annotator
        if self.texts:
            self.styles.extend(style_differences(*map(unescape_formula, self.texts(cells))))

    def learn(self, left: str, right: str, winner: str) -> None:
        for side, cell in zip(self.sides, (left, right), strict=True):
            if not (name := unescape_formula(cell).strip()):
                raise InputError(f"has no system under {side!r}.")
            self.spellings[cell] = self.systems.setdefault(name, len(self.systems))
        scores = {self.sides[0]: 1.0, self.sides[1]: 0.0} | dict.fromkeys(TIES, 0.5)
        if fold(winner) not in scores:
            shown = quoted(winner) if winner.strip() else "empty"
            raise InputError(f"the winner is {shown}, and must be one of {listed(scores)}.")
        self.winners[winner] = scores[fold(winner)]


def read_preferences(source: Source, feedback: ProgressReporter, with_texts: bool = False) -> Votes:
    reader = _VoteReader(with_texts)
    table, name = read_table(source, _COLUMNS, feedback), source.name
    reader.find_columns(table)
    for row in table:
        reader.take(table, row)
    refuse(reader.problems)
    if not reader.numbers:
        raise source.error("has no vote between two different systems.")
    if reader.against_itself:
        feedback.note(
            f"{name}: left out {counted(len(reader.against_itself), 'vote')} on a system against "
            f"itself: {listed(reader.against_itself)}."
        )
    prompts, annotators = (
        [unescape_formula(x).strip() or None for x in cells]
        for cells in (reader.prompts, reader.annotators)
    )
    for column, cells in ((reader.prompt, prompts), (reader.annotator, annotators)):
        if any(cells) and not all(cells):
            feedback.note(f"{name}: a vote with no {column} counts as having one of its own.")
    systems = sorted(reader.systems)
    feedback.note_lookalikes(name, systems=systems)
    left, right, score, prompt, annotator = np.fromiter(reader.numbers, float).reshape(-1, 5).T
    places = np.argsort([reader.systems[x] for x in systems])
    return Votes(
        systems,
        places[left.astype(np.intp)],
        places[right.astype(np.intp)],
        score.copy(),
        numbered(prompts, prompt.astype(np.intp)),
        np.reshape(reader.styles, (-1, len(STYLES))) if with_texts else None,
        numbered(annotators, annotator.astype(np.intp)),
    )
