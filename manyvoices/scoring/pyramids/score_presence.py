from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Unpack

import numpy as np

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    Pairs,
    ScoreOptions,
    compared_means,
    resampling_of,
)
from manyvoices.files.source import Data, Source
from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.judged_values import YesNoVote
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.votes import read_votes
from manyvoices.stats.alpha import alpha
from manyvoices.stats.codes import Codes
from manyvoices.summaries.system_scores import coverage_chart, system_results


@file_command
def presence(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("system, document, unit, label, and optionally annotator")],
    *,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """Lite pyramid scores, from votes on whether each summary has each unit.

    Returns `lite_pyramid` for each system, and the voters' `alpha`.
    """
    resampling = resampling_of(options)
    votes = read_votes(Source.of(table), feedback)
    summary_scores, documents = [], defaultdict[str, list[list[YesNoVote]]](list)
    for (document, system), own in sorted(votes.items()):
        units = defaultdict[str, list[YesNoVote]](list)
        for unit, annotator, present in own:
            units[unit].append((annotator, present))
        summary_scores.append((system, document, scores.lite(units.values())))
        documents[document] += units.values()
    systems = system_results(
        scores.LITE, summary_scores, {"votes": "majority", "ties": "absent"}, resampling
    )
    named = all(vote.annotator for own in votes.values() for vote in own)
    agreement = [EstimateRequest("alpha", None, alpha(_codes(documents, named)))]
    results = [
        *compared_means(systems, "document", pairs, resampling, feedback),
        *estimate(agreement, {"level": "nominal"}, resampling, named),
    ]
    return Results(results, {scores.LITE: coverage_chart(scores.NAMES[scores.LITE])})


def _codes(documents: Mapping[str, Sequence[Sequence[YesNoVote]]], named: bool) -> Codes:
    """Unless every voter is `named`, a vote's position on its unit is taken as the annotator."""
    units = [sorted(votes) if named else votes for own in documents.values() for votes in own]
    unit = np.repeat(np.arange(len(units), dtype=np.int32), list(map(len, units)))
    place = np.arange(len(unit)) - np.searchsorted(unit, unit)
    voters = [name for votes in units for name, _ in votes] if named else place
    people, annotator = np.unique(np.asarray(voters), return_inverse=True)
    value = np.fromiter((present for votes in units for _, present in votes), np.int32)
    sizes = list(map(len, documents.values()))
    item_of = np.repeat(np.arange(len(documents), dtype=np.int32), sizes)
    names, labels = list(map(str, people)), ["absent", "present"]
    return Codes(
        "nominal",
        unit,
        annotator.astype(np.int32),
        value,
        labels,
        names,
        [*documents],
        item_of,
        [""] * len(units),
    )
