from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from manyvoices.files.source import Source
from manyvoices.model_labels.prevalence import prevalence
from manyvoices.model_labels.tables import read_labels
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result

HELP = "How common a code is, from a model's labels corrected by a random sample of people's."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="one row for each item of the corpus")
    parser.add_argument("--human", required=True, metavar="COL", help="empty outside the sample")
    parser.add_argument("--model", required=True, metavar="COL", help="the model's labels")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    labels = read_labels(
        Source.open(options["table"]), options["human"], options["model"], feedback
    )
    settings = {"model": options["model"]}
    return [result for each in labels for result in prevalence(*each, settings, resampling)]
