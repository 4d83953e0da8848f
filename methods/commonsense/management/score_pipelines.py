from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.validation import PEOPLE, SETS, pipelines, validate
from methods.commonsense.management.options import add_model_options, matcher
from methods.commonsense.management.score_distribution import read_systems
from projects.commands import whole_number

HELP = "Validate automatic clusters and matches: how well their scores track people's."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--reference", required=True, help="people's clusters, ProtoQA's layout")
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    about = "with people's matches in a cluster column"
    parser.add_argument("--predictions", metavar="FILE", help=about, **many)
    for name, known in (("clustering", [*CLUSTERINGS, PEOPLE]), ("matching", list(MATCHINGS))):
        parser.add_argument(f"--{name}", dest=f"{name}s", choices=known, help="only these", **many)
    about = "sets of answers for each question and sampler (default %(default)s)"
    parser.add_argument("--sets", type=whole_number(3, 10_000), default=SETS, help=about)
    add_model_options(parser, "cluster", "match")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    questions = read_reference(Source.open(options["reference"]), feedback)
    systems, automatic = read_systems(options["predictions"] or [], questions), matcher(options)
    if "wordnet" in (options["matchings"] or ()):
        automatic.wordnet()  # A pipeline that was asked for by name must fail, not be skipped.
    wanted = pipelines(options["clusterings"], options["matchings"])
    return validate(questions, systems, wanted, automatic, resampling, feedback, options["sets"])
