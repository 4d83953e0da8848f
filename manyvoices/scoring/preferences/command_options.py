"""The options that the commands on systems' outputs and on votes share."""

from collections.abc import Sequence
from typing import Annotated

from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import ScoreOptions
from manyvoices.files.source import Data
from manyvoices.scoring.preferences.vote_columns import WINNER_CODES_HELP, VoteOptions
from manyvoices.text.similarity import SimilarityName

Outputs = Annotated[Data, Option("input_id or input, system, output; a row for each sample")]
Similarity = Annotated[SimilarityName, Option("how two texts are compared")]


class VoteScoreOptions(ScoreOptions, total=False):
    left: Annotated[str, Option("the column of the system on the left", "COL", default="")]
    right: Annotated[str, Option("the column of the system on the right", "COL", default="")]
    winner: Annotated[str, Option("the column that says who won", "COL", default="")]
    prompt: Annotated[str, Option("the column of inputs", "COL", default="")]
    annotator: Annotated[str, Option("the column that says who voted", "COL", default="")]
    winner_codes: Annotated[Sequence[str], Option(WINNER_CODES_HELP, "CODE", default=())]


def vote_options(options: VoteScoreOptions) -> VoteOptions:
    sides = options["left"], options["right"]
    others = options["winner"], options["prompt"], options["annotator"]
    return VoteOptions(*sides, *others, options["winner_codes"])
