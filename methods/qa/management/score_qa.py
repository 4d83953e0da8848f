from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.management.base import add_pairs_option, compared_means
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.qa.scores import METHOD, PEOPLE, summary_scores
from manyvoices.scoring.qa.tables import read_replies
from manyvoices.summaries.system_scores import system_results

HELP = "QAEval scores, from the answers that systems' summaries gave to questions."


def add_arguments(parser: ArgumentParser) -> None:
    about = (
        "document, expected, answer, and optionally system, reference, question, verdict, "
        "annotator and verifier"
    )
    parser.add_argument("table", help=about)
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    replies, results = read_replies(Source.open(options["table"]), feedback), []
    verified = any(x.verdict is not None for x in replies)
    for check in ("exact_match", "f1", "verdict") if verified else ("exact_match", "f1"):
        scores, waiting = summary_scores(replies, check)
        if waiting and check == "verdict":
            feedback.note(
                f"Left out of qa_verdict, as an answer has no verdict: {waiting:,} of the "
                "summaries."
            )
        systems = {x.system for x in replies}
        by_system = system_results(PEOPLE + check, scores, METHOD, resampling, systems)
        results += compared_means(by_system, "document", options, resampling, feedback)
    return results
