from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.assistants.prevalence import prevalence
from analysis.assistants.tables import read_labels
from analysis.results import Resampling, Result
from projects.feedback import Feedback
from projects.files.source import Source

HELP = "How common a code is, from a model's labels corrected by a random sample of people's."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="one row for each item of the corpus")
    parser.add_argument("--human", required=True, metavar="COL", help="empty outside the sample")
    parser.add_argument("--model", required=True, metavar="COL", help="the model's labels")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: Feedback
) -> Sequence[Result]:
    labels = read_labels(
        Source.open(options["table"]), options["human"], options["model"], feedback
    )
    settings = {"model": options["model"]}
    return [result for each in labels for result in prevalence(*each, settings, resampling)]
