"""The analysis of a `qa_choose` stage, and of the steps that follow it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
from methods.qa.report.answers import ChainAnswers
from methods.qa.report.details import document_details

FILL_GAPS = "Add any missing summaries, advance the stages that follow, and have them answered."


@dataclass(frozen=True)
class ScoredAnswers:
    """People's answers, or a model's."""

    answerer: str
    replies: Sequence[SummaryAnswer]
    # By check, with one for each system over all of its documents.
    results: Mapping[str, Sequence[Result]]


def analyse_qa(
    chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter
) -> Section:
    work = ChainAnswers([x.record for x in chain])
    if work.dropped:
        feedback.note(
            f"Left out, as the work behind them no longer counts: {work.dropped:,} of the "
            "questions."
        )
    tracks = [_scored(work, x, resampling, feedback) for x in work.answerers]
    tracks = [x for x in tracks if x.replies]
    tables: list[JSON] = []
    reported: list[Result] = []
    differences: list[Result] = []
    for track in tracks:
        check = _ranking_check(track.results)
        common = {x: common_parts(own, "document") for x, own in track.results.items()}
        results = {x: common[x].means(own, resampling) for x, own in track.results.items()}
        reported += [result for own in results.values() for result in own]
        ranked = sorted(comparable(results[check]), key=lambda x: (-x.n, -(x.value or 0)))
        pairs = (
            []
            if tables
            else paired_comparisons([x for x in ranked if x.value is not None], resampling)
        )
        differences += [y for x in pairs for y in x.results]
        columns = {track.answerer + x: results[x] for x in (check, *results)}
        table = systems_table(ranked, columns, {}, pairs, measure_titles(track.answerer))
        table["common"] = common[check].for_page(FILL_GAPS, reported, track.answerer + check)
        if not tables:
            common[check].note(feedback, FILL_GAPS)
        tables.append(table | _about(work, track, check))

    details = document_details(work, [(x.answerer, x.replies, x.results) for x in tracks])
    summary = {"tables": tables, "chart": tables[0]["chart"] if tables else None}
    summary["common"] = tables[0]["common"] if tables else None
    findings = [Finding(chain[-1].record.key, x) for x in reported + differences]
    grids = [_grid(work, x, tracks) for x in tracks if "verdict" in x.results]
    return Section(findings, summary | {"questions": len(work.written)}, details, grids)


def _grid(work: ChainAnswers, judged: ScoredAnswers, tracks: Sequence[ScoredAnswers]) -> Grid:
    """People's verdicts. Every check that needs no verdict is one of the metrics."""
    cells, given = cells_of(judged.results["verdict"], work.root.systems), {}
    for track in tracks:
        for check in (x for x in track.results if x != "verdict"):
            parts = {x.subject: x.parts for x in track.results[check]}
            title = CHECKS[check] + ", model's answers" * (track.answerer == MODEL)
            given[title] = [parts[x.system].get(x.item) for x in cells]
    title = CHECKS["verdict"] + " on a model's answers" * (judged.answerer == MODEL)
    references = {x.key: x.fields["references"] for x in work.root.items}
    left_out = left_out_of(judged.results["verdict"])
    return Grid(f"{judged.answerer}verdict", title, cells, references, given, "recall", left_out)


def _scored(
    work: ChainAnswers, answerer: str, resampling: Resampling, feedback: ProgressReporter
) -> ScoredAnswers:
    replies, whose = list(work.replies(answerer)), "people's answers"
    if answerer == MODEL:
        whose, replies = "the model's answers", _without_failures(replies, feedback)
    results, waiting = {}, defaultdict[int, list[str]](list)
    for check in CHECKS:
        if check in ("exact_match", "f1") or any(getattr(x, check) is not None for x in replies):
            scores, lacking = summary_scores(replies, check)
            settings = METHOD | work.credits(answerer, check)
            results[check] = system_results(
                answerer + check, scores, settings, resampling, work.root.systems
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
    """A finished run's gaps are never filled, so a question with one is left out for all."""
    kept = on_common_questions(replies)
    begun = {(x.system, x.document) for x in replies if x.answer is not None}
    if gaps := sum(x.answer is None and (x.system, x.document) in begun for x in replies):
        feedback.note(
            f"The model's run has no valid reply to {counted(gaps, 'question')}. A document's "
            "summaries are scored on the questions that it answered for all of them."
        )
    return kept


def _ranking_check(results: Mapping[str, Sequence[Result]]) -> str:
    """People's verdicts, once they cover as much as F1 does."""
    covered = {check: sum(x.n for x in own) for check, own in results.items()}
    return "verdict" if covered.get("verdict") == covered["f1"] else "f1"


def _about(work: ChainAnswers, track: ScoredAnswers, ranking: str) -> JSON:
    checks = list(dict.fromkeys([ranking, *track.results]))
    correct = [x for x in track.replies if x.verdict]
    run = last_run(work.answering) if track.answerer == MODEL else None
    credits = work.credits(track.answerer, "judge" if "judge" in checks else "f1")
    steps = {
        "chosen": "Expected answers were chosen",
        "written": "Questions were written",
        "answered": "Questions were answered",
        "verified": "Answers were verified" + " separately" * ("verdict" in checks),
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
