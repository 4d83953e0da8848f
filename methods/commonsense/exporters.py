"""Writes answers and their clusters into an export, in ProtoQA's layout."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.paper.sources import PaperSources
from analysis.report.sections import chain_paths
from manyvoices.files.writers import json_line
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StudyStage
from manyvoices.scoring.commonsense.protoqa import reference_record
from manyvoices.scoring.commonsense.questions import Clustering, Question
from methods.commonsense.report.analysis import scored_questions


def export_files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    for path in chain_paths(sources.stages):
        if path[0].record.type == "collect":
            yield from _protoqa(path, sources.study["simulated"])


def _protoqa(path: list[StudyStage], simulated: bool) -> Iterator[tuple[str, str]]:
    """Yields a file of each question's first clustering, another of its second, and so on."""
    groups = next((x.record for x in path if x.record.type == "cluster"), None)
    questions = [x for x in scored_questions(path[0].record, groups, ProgressReporter()) if x.raw]
    for number in range(max([len(x.clusterings) or 1 for x in questions], default=0)):
        included = [x for x in questions if not number or len(x.clusterings) > number]
        lines = (json_line(_line(x, number, simulated)) for x in included)
        suffix = f"-{number + 1}" if number else ""
        yield f"protoqa/{path[-1].record.key}{suffix}.jsonl", "".join(lines)


def _line(question: Question, number: int, simulated: bool) -> JSON:
    asked = {"original": " ".join(filter(None, [question.context, question.text]))}
    asked |= {"sentence": question.context, "question": question.text} if question.context else {}
    metadata = {"id": question.id} | ({"annotators": "simulated"} if simulated else {})
    question = replace(question, record={"metadata": metadata, "question": asked})
    clustering = question.clusterings[number] if question.clusterings else Clustering([])
    return reference_record(question, clustering)
