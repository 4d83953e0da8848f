from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np

from manyvoices import charts
from manyvoices.commands.files import Destination
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option, as_list
from manyvoices.commands.shared_options import (
    ScoreOptions,
    resampling_of,
)
from manyvoices.errors import InputError, quoted
from manyvoices.files.source import Data, Source
from manyvoices.meta_evaluation.checking import Method, Resample, comparisons, correlations
from manyvoices.meta_evaluation.levels import Coefficient, Level
from manyvoices.meta_evaluation.page import check_page
from manyvoices.meta_evaluation.significance import Swap
from manyvoices.meta_evaluation.tables import read_scores
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import fold

Columns = str | Sequence[str]


@file_command
def metrics(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("system, input, and a column for each score")],
    *,
    human: Annotated[str, Option("people's score", "COL")],
    metric: Annotated[Columns, Option("by default, every other column of numbers", "COL")] = (),
    lower_is_better: Annotated[Columns, Option("scores to negate, such as errors", "COL")] = (),
    level: Annotated[Level, Option("of the correlation")] = Method.level,
    coefficient: Annotated[Coefficient, Option("Kendall's is tau-b")] = Method.coefficient,
    resample: Annotated[
        Resample, Option("auto is a jackknife; the others are what a bootstrap draws")
    ] = Method.resample,
    swap: Annotated[
        Swap,
        Option("what the permutation test swaps; auto is systems, and at global level inputs too"),
    ] = Method.swap,
    pairs: Annotated[bool, Option("test each two metrics")] = False,
    figures: Annotated[Destination, Option("draw them as PDF and PNG", "DIR")] = None,
    **options: Unpack[ScoreOptions],
) -> Results:
    """How well automatic metrics track people's scores.

    Returns each metric's `correlation` with people, and its `misorder_rate`. `.plot()` draws the
    correlations and, with `pairs`, `.plot("grid")` the differences that are significant.
    """
    human, named = fold(human), as_list(metric)
    columns = read_scores(Source.of(table), feedback, [human, *named], others=not named).columns
    for name in dict.fromkeys(map(fold, as_list(lower_is_better))):
        if name not in columns:
            raise InputError(f"--lower-is-better names {quoted(name)}, which is not being scored.")
        columns[name] = -columns[name]
    people = columns[human]
    scores = {x: columns[fold(x)] for x in named or [y for y in columns if y != human]}
    for name, grid in scores.items():
        if lacking := int((np.isnan(grid) | np.isnan(people)).sum()):
            feedback.note(
                f"{name}: left out {lacking:,} of {people.size:,} cells, which lack a score."
            )
    method, resampling = Method(level, coefficient, resample, swap), resampling_of(options)
    results = correlations(people, scores, method, resampling, feedback)
    if pairs:
        results += comparisons(people, scores, method, resampling, feedback)
    described = check_page(results, method)["charts"]
    if figures:
        Path(figures).mkdir(parents=True, exist_ok=True)
        for name, chart in described.items():
            for extension, content in charts.for_paper(chart, "").items():
                Path(figures, f"{name}.{extension}").write_bytes(content)
    return Results(results, {name: partial(described.get, name) for name in ("forest", "grid")})
