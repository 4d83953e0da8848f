"""Reads a table of answers to QAEval's questions."""

from dataclasses import replace
from pathlib import PurePath

from manyvoices.errors import quoted, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.qa.scores import SummaryAnswer, on_common_questions
from manyvoices.summaries.documents import ANNOTATOR, DOCUMENT_FIRST, LABELS
from manyvoices.tables.cells import is_missing, is_missing_among_words
from manyvoices.tables.reader import read_table
from manyvoices.tables.references import is_list_of_texts, texts_in
from manyvoices.tables.systems import SYSTEM_COLUMNS, with_system_column
from manyvoices.text.strings import counted, fold

EXPECTED, ANSWER = ("expected", "expected_answer", "gold"), ("answer", "prediction")
OPTIONAL = ("system", "reference", "question", "verdict", "verifier")
MAY_BE_EMPTY = ("answer", "verdict", "annotator", "verifier")
VERDICTS = LABELS | {"correct": True, "incorrect": False, "": None}


def read_replies(source: Source, feedback: ProgressReporter) -> list[SummaryAnswer]:
    """With no `question` column, each row is a question of its own."""
    table = read_table(
        source,
        (*DOCUMENT_FIRST, *EXPECTED, *ANSWER, *ANNOTATOR, *OPTIONAL, *SYSTEM_COLUMNS),
        feedback,
    )
    table = with_system_column(table)
    columns = {x: x for x in OPTIONAL if x in table.columns} | {
        "document": table.column(*DOCUMENT_FIRST),
        "expected": table.column(*EXPECTED),
        "answer": table.column(*ANSWER),
    }
    if any(name in table.columns for name in ANNOTATOR):
        columns["annotator"] = table.column(*ANNOTATOR)
    replies, problems = [], []
    for row in table.rows:
        cells = {
            name: unescape_formula(row.cells.get(x, "")).strip() for name, x in columns.items()
        }
        if is_missing(cells.get("verdict", "")):
            cells.pop("verdict", None)
        for name in ("answer", "annotator", "verifier"):
            if name in cells and is_missing_among_words(cells[name]):
                cells[name] = ""
        expected = cells["expected"]
        first, *others = (texts_in(expected) if is_list_of_texts(expected) else [expected]) or [""]
        cells["expected"] = first
        if blank := [x for x in cells if not cells[x] and x not in MAY_BE_EMPTY]:
            problems.append(table.problem(row, f"has no {columns[blank[0]]}."))
        elif (verdict := fold(cells.get("verdict", ""))) not in VERDICTS:
            cause = "is not correct or incorrect, 1 or 0, true or false, yes or no."
            problems.append(table.problem(row, f"the verdict {quoted(cells['verdict'])} {cause}"))
        else:
            system = cells.get("system", PurePath(table.name).stem)
            question = cells.get("question", row.place), cells["expected"]
            place = system, cells["document"], cells.get("reference"), question
            reply = SummaryAnswer(*place, cells["expected"], cells["answer"], VERDICTS[verdict])
            verifiers = {name: None for name in [cells.get("verifier")] if name and verdict}
            replies.append(
                replace(
                    reply,
                    also_accepted=tuple(others),
                    annotator=cells.get("annotator"),
                    verdict_without=verifiers,
                )
            )
    refuse(problems)
    if not any(x.answer for x in replies):
        feedback.note(f"{table.name}: the column {quoted(columns['answer'])} is empty throughout.")
    systems, documents = [x.system for x in replies], [x.document for x in replies]
    feedback.note_lookalikes(table.name, systems=systems, documents=documents)
    if "question" not in columns:
        return replies
    shared = on_common_questions(replies)
    if left_out := len(replies) - sum(x.answer is not None for x in shared):
        feedback.note(
            f"{table.name}: left out {counted(left_out, 'row')}, so that a document's summaries "
            "are scored on the same questions. Add the rows that other systems lack."
        )
    return shared
