from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Question

HELP = "Agreement between clusterings of the same answers."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("first", help="clusters in ProtoQA's layout; its counts weigh the answers")
    parser.add_argument("others", nargs="+", metavar="other")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    questions: dict[str, Question] = {}
    for path in (options["first"], *options["others"]):
        for question in read_reference(Source.open(path), feedback):
            if known := questions.get(question.id):
                question = replace(known, clusterings=[*known.clusterings, *question.clusterings])
            questions[question.id] = question
    return [clusterer_agreement(list(questions.values()), resampling)]
