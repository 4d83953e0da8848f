"""Reads a table of groups, right answers and predictions."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from manyvoices.errors import listed, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing, is_missing_among_words
from manyvoices.tables.reader import read_table
from manyvoices.tables.systems import SYSTEM_COLUMNS, with_system_column
from manyvoices.text.strings import counted, fold

COLUMNS = ("group", "gold", "prediction")
WHO = ("system", "annotator")
# By system, or None in a table that names none, and by group: each right answer and prediction.
Predictions = dict[str | None, dict[str, list[tuple[str, str]]]]


@lru_cache(4096)
def normalise_answer(answer: str) -> str:
    """Folds an answer for comparison. A spreadsheet's column with a gap may have 1.0 for 1."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", fold(unescape_formula(answer)))


def read_predictions(source: Source, feedback: ProgressReporter) -> Predictions:
    table = with_system_column(read_table(source, (*COLUMNS, *WHO, *SYSTEM_COLUMNS), feedback))
    group, gold, prediction = map(table.column, COLUMNS)
    system_column = next((x for x in WHO if x in table.columns), None)
    systems: Predictions = defaultdict(lambda: defaultdict(list))
    problems, golds, predicted = [], set(), Counter[str]()
    has_words = any(re.search(r"[^\W\d]", x) for x in table.keys(gold).values if not is_missing(x))
    is_gap = lru_cache(is_missing_among_words if has_words else is_missing)
    for row in table.rows:
        row.cells.update({x: "" for x in (gold, prediction) if is_gap(row.cells[x])})
        if empty := [x for x in (system_column, group, gold) if x and not row.cells[x].strip()]:
            problems.append(table.problem(row, f"has no {empty[0]}."))
        pair = normalise_answer(row.cells[gold]), normalise_answer(row.cells[prediction])
        system = system_column and unescape_formula(row.cells[system_column]).strip()
        systems[system][unescape_formula(row.cells[group]).strip()].append(pair)
        golds.add(pair[0])
        predicted[pair[1]] += 1
    refuse(problems)

    if unanswered := predicted.pop("", 0):
        rows = counted(unanswered, "row")
        feedback.note(f"{table.name}: {rows} without a prediction counted as wrong.")
    if strange := sorted(predicted.keys() - golds):
        known = listed(sorted(golds))
        feedback.note(f"{table.name}: no gold is {listed(strange)}. The golds are {known}.")
    groups = (x for own in systems.values() for x in own)
    feedback.note_lookalikes(table.name, systems=filter(None, systems), groups=groups)
    return systems
