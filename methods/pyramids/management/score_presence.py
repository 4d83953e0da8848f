from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analysis.management.base import add_pairs_option, compared_means
from manyvoices.files.source import Source
from manyvoices.inference.estimates import EstimateRequest, estimate
from manyvoices.inference.judged_values import YesNoVote
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.votes import read_votes
from manyvoices.stats.alpha import alpha
from manyvoices.stats.codes import Codes
from manyvoices.summaries.system_scores import system_results

HELP = "Lite pyramid scores, from votes on whether each summary has each unit."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="system, document, unit, label, and optionally annotator")
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    votes = read_votes(Source.open(options["table"]), feedback)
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
    return [
        *compared_means(systems, "document", options, resampling, feedback),
        *estimate(agreement, {"level": "nominal"}, resampling, named),
    ]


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
