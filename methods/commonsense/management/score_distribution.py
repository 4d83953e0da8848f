from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from manyvoices.errors import quoted
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.commonsense.predictions import check_given_clusters, read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Predictions, Question
from manyvoices.scoring.commonsense.ranked import ANSWERS, INCORRECT, MOST, RankLimits
from manyvoices.scoring.commonsense.scoring import score_distributions
from methods.commonsense.management.options import add_pipeline_options, matcher
from projects.commands import whole_number

HELP = "How far systems' answer distributions are from people's."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--reference", required=True, help="people's answers, ProtoQA's layout")
    parser.add_argument("--predictions", required=True, nargs="+", action="extend", metavar="FILE")
    add_pipeline_options(parser, "cluster", "match")
    for name, defaults in (("answers", ANSWERS), ("incorrect", INCORRECT)):
        about = f"add Max {name.title()}@K (with no K: {', '.join(map(str, defaults))})"
        number = whole_number(1, MOST)
        parser.add_argument(f"--max-{name}", type=number, nargs="*", metavar="K", help=about)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    questions = read_reference(Source.open(options["reference"]), feedback)
    automatic = matcher(options)
    own_matches = not (automatic.clustering or automatic.matching)
    systems = read_systems(options["predictions"], questions if own_matches else [])
    answers, incorrect = options["max_answers"], options["max_incorrect"]
    limits = RankLimits(
        () if answers is None else answers or ANSWERS,
        () if incorrect is None else incorrect or INCORRECT,
    )
    return score_distributions(questions, systems, automatic, resampling, feedback, limits).results


def read_systems(paths: Sequence[str], questions: Sequence[Question]) -> dict[str, Predictions]:
    """Reads the files. Any cluster column in them must name these questions' clusters."""
    systems: dict[str, Predictions] = {}
    for source in map(Source.open, paths):
        for name, given in read_predictions(source).items():
            if name in systems:
                raise source.error(f"an earlier file already holds the system {quoted(name)}.")
            check_given_clusters(questions, source.name, given)
            systems[name] = given
    return systems
