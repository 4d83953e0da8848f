from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Unpack

from manyvoices.commands.files import Tables
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option, as_list
from manyvoices.commands.shared_options import resampling_of
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.charts import PIPELINES_CHART
from manyvoices.scoring.commonsense.command_options import PipelineOptions, matcher
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.score_distribution import read_systems
from manyvoices.scoring.commonsense.validation import PEOPLE, SETS, validate
from manyvoices.scoring.commonsense.validation import pipelines as pipelines_of


@file_command
def pipelines(
    feedback: ProgressReporter,
    reference: Annotated[Data, Option("people's clusters, ProtoQA's layout", required_flag=True)],
    *,
    predictions: Annotated[
        Tables, Option("with people's matches in a cluster column", "FILE")
    ] = (),
    clustering: Annotated[
        str | Sequence[str], Option("only these", choices=[*CLUSTERINGS, PEOPLE])
    ] = (),
    matching: Annotated[str | Sequence[str], Option("only these", choices=MATCHINGS)] = (),
    sets: Annotated[
        int, Option("sets of answers for each question and sampler", within=(3, 10_000))
    ] = SETS,
    **options: Unpack[PipelineOptions],
) -> Results:
    """Validate automatic clusters and matches: how well their scores track people's.

    Returns `spearman_diverse` and `spearman_centered` for each pipeline, their `…_gain` over
    exact matching, `adjusted_rand` and `match_accuracy`.
    """
    questions = read_reference(Source.of(reference, "reference"), feedback)
    systems = read_systems(predictions, questions)
    automatic = replace(matcher(options), matching=None)
    if "wordnet" in as_list(matching):
        automatic.wordnet()  # A pipeline that was asked for by name must fail, not be skipped.
    wanted = pipelines_of(as_list(clustering) or None, as_list(matching) or None)
    resampling = resampling_of(options)
    results = validate(questions, systems, wanted, automatic, resampling, feedback, sets)
    return Results(results, {"spearman_diverse": PIPELINES_CHART})
