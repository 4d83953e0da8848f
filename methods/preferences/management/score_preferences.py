from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.elo import elo
from manyvoices.scoring.preferences.ranking import leaderboard
from manyvoices.scoring.preferences.tables import read_preferences

HELP = "Bradley–Terry ratings and ranks, from votes on pairs of systems."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="left, right, winner, and optionally prompt and annotator")
    parser.add_argument("--elo", action="store_true", help="add online Elo, in the table's order")
    about = "add ratings with length and formatting controlled, from left_text and right_text"
    parser.add_argument("--control", action="store_true", help=about)
    about = "what intervals take as a sample: prompts and annotators (the default), or single votes"
    parser.add_argument("--resample", choices=("prompts", "votes"), default="prompts", help=about)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    votes = read_preferences(Source.open(options["table"]), feedback, options["control"])
    if options["resample"] == "votes":
        votes = replace(votes, inputs=None, annotators=None)
    board = leaderboard(votes, resampling)
    results, notes = [*board.ratings, *board.rank_results()], board.notes
    if options["control"]:
        controlled = leaderboard(votes, resampling, controlled=True)
        results += [*controlled.ratings, *controlled.rank_results(), *controlled.effects]
        notes += [f"With --control: {x}" for x in controlled.notes if x not in notes]
    for note in notes:
        feedback.note(note)
    return [*results, *(elo(votes) if options["elo"] else []), *biases(votes, None, resampling)]
