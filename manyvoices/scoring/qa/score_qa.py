from typing import Annotated, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    Pairs,
    ScoreOptions,
    compared_means,
    resampling_of,
)
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.qa.scores import METHOD, PEOPLE, measure_titles, summary_scores
from manyvoices.scoring.qa.tables import read_replies
from manyvoices.summaries.system_scores import coverage_chart, system_results


@file_command
def qa(
    feedback: ProgressReporter,
    table: Annotated[
        Data,
        Option(
            "document, expected, answer, and optionally system, reference, question, verdict, "
            "annotator and verifier"
        ),
    ],
    *,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """QAEval scores, from the answers that systems' summaries gave to questions.

    Returns `qa_exact_match` and `qa_f1` for each system, and `qa_verdict` if there are verdicts.
    """
    resampling = resampling_of(options)
    replies, results = read_replies(Source.of(table), feedback), []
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
        results += compared_means(by_system, "document", pairs, resampling, feedback)
    titles = measure_titles(PEOPLE)
    charted = (PEOPLE + check for check in ("verdict", "f1", "exact_match"))
    return Results(results, {measure: coverage_chart(titles[measure]) for measure in charted})
