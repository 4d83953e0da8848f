from dataclasses import replace
from typing import Annotated, Unpack

from manyvoices.commands.files import sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    ScoreOptions,
    resampling_of,
)
from manyvoices.errors import InputError
from manyvoices.files.source import Data
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Question


@file_command
def clusters(
    feedback: ProgressReporter,
    first: Annotated[Data, Option("clusters in ProtoQA's layout; its counts weigh the answers")],
    *others: Annotated[Data, Option("other clusters of the same answers", "other")],
    **options: Unpack[ScoreOptions],
) -> Results:
    """Agreement between clusterings of the same answers.

    Returns `adjusted_rand`, averaged over the questions.
    """
    if not others:
        raise InputError("agreement needs two clusterings or more.")
    questions: dict[str, Question] = {}
    for source in sources_of([first, *others], "clusters"):
        for question in read_reference(source, feedback):
            if known := questions.get(question.id):
                question = replace(known, clusterings=[*known.clusterings, *question.clusterings])
            questions[question.id] = question
    return Results([clusterer_agreement(list(questions.values()), resampling_of(options))])
