from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from analysis.distributions.agreement import clusterer_agreement
from analysis.results import Resampling, Result
from annotation.commonsense.protoqa import read_reference
from annotation.commonsense.questions import Question
from projects.feedback import Feedback
from projects.files.source import Source

HELP = "Agreement between clusterings of the same answers."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("first", help="clusters in ProtoQA's layout; its counts weigh the answers")
    parser.add_argument("others", nargs="+", metavar="other")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: Feedback
) -> Sequence[Result]:
    questions: dict[str, Question] = {}
    for path in (options["first"], *options["others"]):
        for question in read_reference(Source.open(path), feedback):
            if known := questions.get(question.id):
                question = replace(known, clusterings=[*known.clusterings, *question.clusterings])
            questions[question.id] = question
    return [clusterer_agreement(list(questions.values()), resampling)]
