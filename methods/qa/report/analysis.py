"""The analysis of a `qa_choose` stage, and of the steps that follow it.

The method is QAEval (Deutsch, Bedrax-Weiss and Roth, 2021).
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from analysis.report.sections import Finding, Section, Step
from analysis.report.summary_scores import systems_table
from manyvoices.inference.common_items import common_parts, comparable
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.meta_evaluation.grids import Grid, cells_of, left_out_of
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import Resampling, Result
from manyvoices.scoring.qa.scores import (
    CHECKS,
    METHOD,
    MODEL,
    SummaryAnswer,
    measure_titles,
    on_common_questions,
    summary_scores,
)
from manyvoices.summaries.system_scores import system_results
from manyvoices.text.strings import counted
from methods.qa.probes import last_run
from methods.qa.report.answers import ChainAnswers, ScoredAnswers
from methods.qa.report.details import document_details

FILL_GAPS = "Add any missing summaries, advance the stages that follow, and have them answered."


def analyse_qa(
    chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter
) -> Section:
    answers = ChainAnswers([x.record for x in chain])
    if answers.dropped:
        feedback.note(
            f"Left out, as the work behind them no longer counts: {answers.dropped:,} of the "
            "questions."
        )
    by_answerer = [_scored(answers, x, resampling, feedback) for x in answers.answerers]
    by_answerer = [x for x in by_answerer if x.replies]
    tables: list[JSON] = []
    reported: list[Result] = []
    differences: list[Result] = []
    for scored in by_answerer:
        check = _ranking_check(scored.results)
        common = {x: common_parts(own, "document") for x, own in scored.results.items()}
        results = {x: common[x].means(own, resampling) for x, own in scored.results.items()}
        reported += [result for own in results.values() for result in own]
        ranked = sorted(comparable(results[check]), key=lambda x: (-x.n, -(x.value or 0)))
        pairs = (
            []
            if tables
            else paired_comparisons([x for x in ranked if x.value is not None], resampling)
        )
        differences += [y for x in pairs for y in x.results]
        columns = {scored.answerer + x: results[x] for x in (check, *results)}
        table = systems_table(ranked, columns, {}, pairs, measure_titles(scored.answerer))
        table["common"] = common[check].for_page(FILL_GAPS, reported, scored.answerer + check)
        if not tables:
            common[check].note(feedback, FILL_GAPS)
        tables.append(table | _about(answers, scored, check))

    details = document_details(answers, by_answerer)
    summary = {"tables": tables, "chart": tables[0]["chart"] if tables else None}
    summary["common"] = tables[0]["common"] if tables else None
    findings = [Finding(chain[-1].record.key, x) for x in reported + differences]
    grids = [_grid(answers, x, by_answerer) for x in by_answerer if "verdict" in x.results]
    return Section(findings, summary | {"questions": len(answers.written)}, details, grids)


def _grid(
    answers: ChainAnswers, judged: ScoredAnswers, by_answerer: Sequence[ScoredAnswers]
) -> Grid:
    """Gives people's verdicts as the scores, and every automatic check as a metric."""
    cells, given = cells_of(judged.results["verdict"], answers.root.systems), {}
    for scored in by_answerer:
        for check in (x for x in scored.results if x != "verdict"):
            parts = {x.subject: x.parts for x in scored.results[check]}
            title = CHECKS[check] + (", model's answers" if scored.answerer == MODEL else "")
            given[title] = [parts[x.system].get(x.item) for x in cells]
    title = CHECKS["verdict"] + (" on a model's answers" if judged.answerer == MODEL else "")
    references = {x.key: x.fields["references"] for x in answers.root.items}
    left_out = left_out_of(judged.results["verdict"])
    return Grid(f"{judged.answerer}verdict", title, cells, references, given, "recall", left_out)


def _scored(
    answers: ChainAnswers, answerer: str, resampling: Resampling, feedback: ProgressReporter
) -> ScoredAnswers:
    replies, whose = list(answers.replies(answerer)), "people's answers"
    if answerer == MODEL:
        whose, replies = "the model's answers", _without_failures(replies, feedback)
    results, waiting = {}, defaultdict[int, list[str]](list)
    for check in CHECKS:
        if check in ("exact_match", "f1") or any(getattr(x, check) is not None for x in replies):
            scores, lacking = summary_scores(replies, check)
            settings = METHOD | answers.credits(answerer, check)
            results[check] = system_results(
                answerer + check, scores, settings, resampling, answers.root.systems
            )
            waiting[lacking].append(CHECKS[check])
    for count, checks in waiting.items():
        if count:
            feedback.note(
                f"{', '.join(checks)}, for {whose}: {count:,} of the summaries are left out, as "
                "they are not judged in full yet."
            )
    return ScoredAnswers(answerer, replies, results)


def _without_failures(
    replies: Sequence[SummaryAnswer], feedback: ProgressReporter
) -> list[SummaryAnswer]:
    """Drops a question for all systems if the run failed on it for one, as it is not retried."""
    kept = on_common_questions(replies)
    begun = {(x.system, x.document) for x in replies if x.answer is not None}
    if gaps := sum(x.answer is None and (x.system, x.document) in begun for x in replies):
        feedback.note(
            f"The model's run has no valid reply to {counted(gaps, 'question')}. A document's "
            "summaries are scored on the questions that it answered for all of them."
        )
    return kept


def _ranking_check(results: Mapping[str, Sequence[Result]]) -> str:
    """Ranks by people's verdicts once they cover as many summaries as F1 does."""
    covered = {check: sum(x.n for x in own) for check, own in results.items()}
    return "verdict" if covered.get("verdict") == covered["f1"] else "f1"


def _about(answers: ChainAnswers, scored: ScoredAnswers, ranking: str) -> JSON:
    checks = list(dict.fromkeys([ranking, *scored.results]))
    correct = [x for x in scored.replies if x.verdict]
    run = last_run(answers.answering) if scored.answerer == MODEL else None
    credits = answers.credits(scored.answerer, "judge" if "judge" in checks else "f1")
    steps = {
        "chosen": "Expected answers were chosen",
        "written": "Questions were written",
        "answered": "Questions were answered",
        "verified": "Answers were verified" + (" separately" if "verdict" in checks else ""),
    }
    return {
        "names": [CHECKS[x] for x in checks],
        "model": run and run["model"],
        "credits": [
            {"step": steps[x], "by": by.replace("model(", "a model (").replace(")+p", ") and p")}
            for x, by in credits.items()
            if by != "people"
        ],
        "correct": len(correct),
        "unmatched": sum(not x.value("f1") for x in correct),
    }
