from typing import Annotated, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    ScoreOptions,
    resampling_of,
)
from manyvoices.files.source import Data, Source
from manyvoices.interval_charts import IntervalChart
from manyvoices.model_labels.prevalence import prevalence as prevalence_results
from manyvoices.model_labels.tables import read_labels
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter

CHART = IntervalChart(
    "Share of the corpus", legend=("Estimate", "Model-labelled", ""), mark="{}_uncorrected"
)


@file_command
def prevalence(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("one row for each item of the corpus")],
    *,
    human: Annotated[str, Option("people's labels, empty outside the sample", "COL")],
    model: Annotated[str, Option("the model's labels", "COL")],
    **options: Unpack[ScoreOptions],
) -> Results:
    """How common a code is, from a model's labels corrected by a random sample of people's.

    Returns `prevalence`, `prevalence_people` and `prevalence_uncorrected` for each code.
    """
    labels, resampling = (
        read_labels(Source.of(table), human, model, feedback),
        resampling_of(options),
    )
    results = (
        x for each in labels for x in prevalence_results(*each, {"model": model}, resampling)
    )
    return Results(results, {"prevalence": CHART})
