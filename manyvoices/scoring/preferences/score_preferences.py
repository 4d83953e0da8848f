from dataclasses import replace
from typing import Annotated, Literal, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import resampling_of
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.charts import RATINGS_CHART
from manyvoices.scoring.preferences.command_options import VoteScoreOptions, vote_options
from manyvoices.scoring.preferences.elo import elo as online_elo
from manyvoices.scoring.preferences.ranking import leaderboard
from manyvoices.scoring.preferences.tables import read_preferences


@file_command
def preferences(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("left, right, winner, and optionally prompt and annotator")],
    *,
    elo: Annotated[bool, Option("add online Elo, in the table's order")] = False,
    control: Annotated[
        bool,
        Option("add ratings with length and formatting controlled, from the outputs' texts"),
    ] = False,
    resample: Annotated[
        Literal["prompts", "votes"],
        Option("what intervals take as a sample: prompts and annotators, or single votes"),
    ] = "prompts",
    **options: Unpack[VoteScoreOptions],
) -> Results:
    """Bradley–Terry ratings and ranks, from votes on pairs of systems.

    Returns `rating` and `rank` for each system, and `left_share`, which shows a bias to one side.
    """
    resampling = resampling_of(options)
    votes = read_preferences(Source.of(table), feedback, vote_options(options)).votes(control)
    if resample == "votes":
        votes = replace(votes, inputs=None, annotators=None)
    board = leaderboard(votes, resampling)
    results, notes = [*board.ratings, *board.rank_results()], board.notes
    if control:
        controlled = leaderboard(votes, resampling, controlled=True)
        results += [*controlled.ratings, *controlled.rank_results(), *controlled.effects]
        notes += [f"With --control: {x}" for x in controlled.notes if x not in notes]
    for note in notes:
        feedback.note(note)
    results += [*(online_elo(votes) if elo else []), *biases(votes, None, resampling)]
    return Results(results, {"rating": RATINGS_CHART})
