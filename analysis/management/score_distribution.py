from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.distributions.scoring import score_distributions
from analysis.management.base import add_model_options, matcher
from analysis.results import Resampling, Result
from annotation.commonsense.predictions import check_given_clusters, read_predictions
from annotation.commonsense.protoqa import read_reference
from annotation.commonsense.questions import Predictions
from projects.errors import quoted
from projects.feedback import Feedback
from projects.files.source import Source

HELP = "How far systems' answer distributions are from people's."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--reference", required=True, help="people's answers, ProtoQA's layout")
    parser.add_argument("--predictions", required=True, nargs="+", action="extend", metavar="FILE")
    add_model_options(parser, "cluster", "match")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: Feedback
) -> Sequence[Result]:
    questions = read_reference(Source.open(options["reference"]), feedback)
    systems: dict[str, Predictions] = {}
    for source in map(Source.open, options["predictions"]):
        for name, given in read_predictions(source).items():
            if name in systems:
                raise source.error(f"an earlier file already holds the system {quoted(name)}.")
            check_given_clusters(questions, source.name, given)
            systems[name] = given
    return score_distributions(questions, systems, matcher(options), resampling, feedback).results
