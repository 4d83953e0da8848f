"""Each method's data in the format that its other tools read. Imports no Django."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from analysis.paper.sources import PaperSources
from analysis.report.sections import paths
from manyvoices.files.writing import json_line, write_rows
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord, StudyStage
from manyvoices.scoring.codebooks.files import write_qdc, write_table
from manyvoices.scoring.commonsense.protoqa import reference_record
from manyvoices.scoring.commonsense.questions import Clustering, Question
from methods.codebooks.task import CodebookTask
from methods.commonsense.report.chain import scored_questions
from methods.corrections.exporters import m2_files
from methods.preferences.tasks.pairwise import votes_in
from methods.pyramids.exporters import ducview_files


def files(material: PaperSources) -> Iterator[tuple[str, str]]:
    parts = material.parts
    yield from ((f"ducview/{name}", text) for name, text in ducview_files(parts))
    yield from ((f"m2/{name}", text) for name, text in m2_files(parts))
    for path in (x for x in paths(parts) if x[0].record.type == "collect"):
        yield from _protoqa(path, material.study["simulated"])
    for record in (x.record for x in parts if x.record.type == "pairwise"):
        yield from _votes(record)
    for record in (x.record for x in parts if x.source is None):
        kind = material.release.kinds(record.key)[-1]
        if isinstance(kind, CodebookTask) and kind.book.tree:
            seed = f"{material.study['key']}/{record.key}"
            yield f"codebooks/{record.key}.qdc", write_qdc(kind.settings.codes, seed)
            yield f"codebooks/{record.key}.csv", write_table(kind.settings.codes)
        rows = (
            {"system": x} | row
            for x, own in record.systems.items()
            for row in kind.write_outputs(own)
        )
        if lines := "".join(map(json_line, rows)):
            yield f"systems/{record.key}.jsonl", lines


def _votes(record: StageRecord) -> Iterator[tuple[str, str]]:
    """People's, for each criterion, as `score preferences` reads them."""
    people = [x for x in record.judgements if x.kind != "model" and not x.repeat]
    header = ("left", "right", "winner", "prompt", "annotator", "annotator_kind")
    for key in dict.fromkeys(key for x in people for key in x.answer["choices"]):
        rows = (
            (
                x.left,
                x.right,
                ("right", "tie", "left")[round(2 * x.score)],
                x.input,
                by.annotator,
                by.kind,
            )
            for by, x in votes_in(record, people, key)
        )
        write_rows(table := io.StringIO(), chain([header], rows))
        yield f"preferences/{record.key}/{key}.csv", table.getvalue()


def _protoqa(path: list[StudyStage], simulated: bool) -> Iterator[tuple[str, str]]:
    """A file for each question's first clustering, another for its second, and so on."""
    groups = next((x.record for x in path if x.record.type == "cluster"), None)
    questions = [x for x in scored_questions(path[0].record, groups, ProgressReporter()) if x.raw]
    for number in range(max([len(x.clusterings) or 1 for x in questions], default=0)):
        own = [x for x in questions if not number or len(x.clusterings) > number]
        lines = (json_line(_line(x, number, simulated)) for x in own)
        ending = f"-{number + 1}" if number else ""
        yield f"protoqa/{path[-1].record.key}{ending}.jsonl", "".join(lines)


def _line(question: Question, number: int, simulated: bool) -> JSON:
    asked = {"original": " ".join(filter(None, [question.context, question.text]))}
    asked |= {"sentence": question.context, "question": question.text} if question.context else {}
    metadata = {"id": question.id} | ({"annotators": "simulated"} if simulated else {})
    question = replace(question, record={"metadata": metadata, "question": asked})
    clustering = question.clusterings[number] if question.clusterings else Clustering([])
    return reference_record(question, clustering)
