from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.estimating import Wanted, estimate
from analysis.management.base import add_pairs_option, with_pairs
from analysis.pyramids import scores
from analysis.results import Resampling, Result
from analysis.stats.alpha import alpha
from analysis.stats.codes import Coder
from annotation.pyramids.votes import VOTE_COLUMNS, read_votes
from projects.feedback import Feedback
from projects.files.source import Source
from projects.files.tables import read_table

HELP = "Lite pyramid scores, from votes on whether each summary has each unit."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="system, document, unit, label, and optionally annotator")
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: Feedback
) -> Sequence[Result]:
    votes = read_votes(read_table(Source.open(options["table"]), VOTE_COLUMNS), feedback)
    coder, found = Coder("nominal"), []
    for number, ((document, system), own) in enumerate(votes.items()):
        units = defaultdict[str, list[bool]](list)
        for unit, _, present in own:
            # Alpha does not ask who voted, so a vote's place on its unit will do for that.
            coder.add(document, str(len(units[unit])), present, f"{number} {unit}")
            units[unit].append(present)
        found.append((system, document, scores.lite(units.values())))
    systems = scores.system_results(
        scores.LITE, found, {"votes": "majority", "ties": "absent"}, resampling
    )
    agreement = [Wanted("alpha", None, alpha(coder.codes()))]
    return [
        *with_pairs(systems, options, resampling),
        *estimate(agreement, {"level": "nominal"}, resampling),
    ]
