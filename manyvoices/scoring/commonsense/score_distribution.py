from collections.abc import Sequence
from typing import Annotated, Unpack

from manyvoices.commands.files import Tables, sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option, as_list
from manyvoices.commands.shared_options import resampling_of
from manyvoices.errors import quoted
from manyvoices.files.source import Data, Source
from manyvoices.inference.divergence_ranking import ranking_measure
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.charts import DIVERGENCE_CHARTS
from manyvoices.scoring.commonsense.command_options import (
    ClusteringName,
    MatchingName,
    PipelineOptions,
    matcher,
)
from manyvoices.scoring.commonsense.predictions import check_given_clusters, read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Predictions, Question
from manyvoices.scoring.commonsense.ranked import ANSWERS, INCORRECT, MOST, RankLimits
from manyvoices.scoring.commonsense.scoring import score_distributions

Limits = bool | int | Sequence[int]


def _limits_option(measure: str, usual: Sequence[int]) -> Option:
    about = f"add {measure}@K (with no K: {', '.join(map(str, usual))})"
    return Option(about, "K", within=(1, MOST), several="words or none")


@file_command
def distribution(
    feedback: ProgressReporter,
    reference: Annotated[Data, Option("people's answers, ProtoQA's layout", required_flag=True)],
    predictions: Annotated[Tables, Option("systems' answers", "FILE", required_flag=True)],
    *,
    clustering: ClusteringName = None,
    matching: MatchingName = None,
    max_answers: Annotated[Limits, _limits_option("Max Answers", ANSWERS)] = False,
    max_incorrect: Annotated[Limits, _limits_option("Max Incorrect", INCORRECT)] = False,
    **options: Unpack[PipelineOptions],
) -> Results:
    """How far systems' answer distributions are from people's.

    Returns `kl` and `kl_ceiling` for each system, and `kl_baseline`. What is not yet clustered or
    matched is done automatically. `max_answers` and `max_incorrect` each take their values of K,
    or True for the usual ones.
    """
    questions = read_reference(Source.of(reference, "reference"), feedback)
    automatic = matcher(options, clustering, matching)
    own_matches = not (automatic.clustering or automatic.matching)
    systems = read_systems(predictions, questions if own_matches else [])
    limits = RankLimits(_limits(max_answers, ANSWERS), _limits(max_incorrect, INCORRECT))
    resampling = resampling_of(options)
    results = score_distributions(
        questions, systems, automatic, resampling, feedback, limits
    ).results
    ranked_by = ranking_measure([result.as_json() for result in results])
    return Results(results, {ranked_by: DIVERGENCE_CHARTS[ranked_by], **DIVERGENCE_CHARTS})


def _limits(given: Limits, usual: Sequence[int]) -> Sequence[int]:
    if given is False:
        return ()
    return usual if given is True else as_list(given) or usual


def read_systems(tables: Tables, questions: Sequence[Question]) -> dict[str, Predictions]:
    """Reads the files. Any cluster column in them must name these questions' clusters."""
    systems: dict[str, Predictions] = {}
    for source in sources_of(tables, "predictions"):
        for name, given in read_predictions(source).items():
            if name in systems:
                raise source.error(f"an earlier file already holds the system {quoted(name)}.")
            check_given_clusters(questions, source.name, given)
            systems[name] = given
    return systems
