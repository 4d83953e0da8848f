"""Reads people's votes on systems' outputs, for the consistency of each rater."""

from collections.abc import Mapping

from manyvoices.errors import listed, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.samples import Input
from manyvoices.scoring.preferences.tables import ANNOTATOR, PROMPT, SIDES, read_preferences
from manyvoices.scoring.preferences.votes import Vote
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import counted


def read_rater_votes(
    source: Source, inputs: Mapping[str, Input], feedback: ProgressReporter
) -> list[tuple[str, Vote]]:
    """Returns each vote on these outputs with its annotator. A prompt is an input's id or text."""
    votes = read_preferences(source, feedback)
    table = read_table(source, (*SIDES, *SIDES.values(), "winner", *PROMPT, *ANNOTATOR), feedback)
    left = table.column(*SIDES)
    columns = table.column(*ANNOTATOR), table.column(*PROMPT), left, SIDES[left]
    ids = {x.content.text.strip(): key for key, x in inputs.items()} | {x: x for x in inputs}
    rated, problems, unknown = [], [], []
    scores = iter(votes.score.tolist())
    for row in table.rows:
        rater, prompt, *sides = (unescape_formula(row.cells[x]).strip() for x in columns)
        if sides[0] == sides[1]:  # `read_preferences` skips such a row, so it has no score.
            continue
        vote = Vote(sides[0], sides[1], next(scores), key := ids.get(prompt))
        if not (rater and prompt):
            problems.append(table.problem(row, f"the {columns[bool(rater)]} is empty."))
        elif key and inputs[key].samples.keys() >= {*sides}:
            rated.append((rater, vote))
        else:
            unknown.append(row.place)
    refuse(problems)
    if not rated:
        raise source.error(
            "no vote has a prompt and two systems that are among the outputs, whose inputs have "
            f"the ids {listed(inputs, 3)}."
        )
    if unknown:
        feedback.note(
            f"{table.name}: left out {counted(len(unknown), 'vote')} whose prompt or system is not "
            f"among the outputs: {listed(unknown)}."
        )
    return rated
