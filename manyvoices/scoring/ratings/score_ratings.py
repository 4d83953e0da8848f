from dataclasses import replace
from typing import Annotated, Unpack

import numpy as np

from manyvoices.agreement.tables import read_judgements
from manyvoices.agreement.variables import CodedVariable
from manyvoices.commands.files import Tables, sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    resampling_of,
)
from manyvoices.commands.table_options import ScoreTableOptions, table_options
from manyvoices.errors import listed, quoted
from manyvoices.files.source import Data, Source
from manyvoices.inference.divergence_ranking import ranking_measure
from manyvoices.model_labels.predicted_ratings import read_ratings
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, Variable
from manyvoices.scoring.ratings.charts import RATING_CHARTS
from manyvoices.scoring.ratings.scoring import score_ratings


@file_command
def ratings(
    feedback: ProgressReporter,
    reference: Annotated[Data, Option("people's ratings", "TABLE", required_flag=True)],
    predictions: Annotated[Tables, Option("systems' ratings", "FILE", required_flag=True)],
    **options: Unpack[ScoreTableOptions],
) -> Results:
    """How well systems model people's ratings, order items, and predict disagreement.

    Returns `kl`, `spearman`, `pairwise_accuracy` and `disagreement_spearman` for each system, as
    far as its predictions allow, with their baselines and ceilings.
    """
    people = Source.of(reference, "reference")
    reading = table_options(options, "ordinal")
    coded = read_judgements([people], reading, feedback, options["repeats"] == "all")
    item = options["item"][0] if len(options["item"]) == 1 else "item"
    if not len(coded.codes.unit):
        raise people.error("holds no ratings.")
    variable = Variable("", "ordinal", dict.fromkeys(map(str, options["scale"] or ()), ""))
    systems: dict[str, dict[str, JSON]] = {}
    for source in sources_of(predictions, "predictions"):
        for name, outputs in read_ratings(source, {coded.name: variable}, None, item).items():
            if name in systems:
                raise source.error(f"an earlier file already holds the system {quoted(name)}.")
            if not outputs.keys() & set(coded.codes.items):
                theirs, ours = listed(outputs, 3), listed(coded.codes.items, 3)
                raise source.error(f"none of its items ({theirs}) is in the reference ({ours}).")
            systems[name] = {item: own[coded.name] for item, own in outputs.items()}
    coded = _on_common_scale(coded, systems, feedback)
    results = score_ratings(coded, systems, resampling_of(options), feedback)
    ranked_by = ranking_measure([result.as_json() for result in results])
    return Results(results, {ranked_by: RATING_CHARTS[ranked_by], **RATING_CHARTS})


def _on_common_scale(
    coded: CodedVariable, systems: dict[str, dict[str, JSON]], feedback: ProgressReporter
) -> CodedVariable:
    """Widens the scale to points that only a system used, so that all are scored on one."""
    codes = coded.everything
    scored = (own[item] for own in systems.values() for item in own.keys() & set(codes.items))
    labels = {x for each in scored for x in each.get("counts", ())}
    # The scale is made longer, but never finer.
    start, step = 0.0, 1.0
    if codes.is_scale and len(codes.values) > 1:
        start, step = codes.values[0], codes.values[1] - codes.values[0]
    in_step = [x for x in map(float, labels) if not round((x - start) / step, 6) % 1]
    points = np.union1d(in_step, codes.values)
    wider = codes.on_scale((points[0], points[-1]))
    if len(wider.values) == len(codes.values):
        return coded
    feedback.note(
        f"People used {codes.values[0]:g} to {codes.values[-1]:g}, but with the systems' ratings "
        f"the scale is {points[0]:g} to {points[-1]:g}. If it is not, give --scale."
    )
    return replace(coded, everything=wider)
