"""Recognises and reads the files of the Pyramid method."""

import re
from dataclasses import dataclass, field

from manyvoices.errors import InputError, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.importers.batch import ImportOptions, note_skipped
from manyvoices.importers.column_guesses import guess_roles
from manyvoices.importers.roles import LABEL_NAMES
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.pyramids.ducview.reader import DucFile, is_ducview, read_ducview, unzipped
from manyvoices.scoring.pyramids.units import Unit
from manyvoices.scoring.pyramids.votes import UNIT, VotesBySummary, read_units, read_votes
from manyvoices.summaries import documents
from manyvoices.summaries.documents import ANNOTATOR, DOCUMENT_FIRST, LABELS, TEXT
from manyvoices.tables.cells import is_missing
from manyvoices.tables.systems import system_columns
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

_REFERENCE = re.compile(r"ref(erences?)?[ _-]?(\d+|[a-z]|id)?")


@dataclass(frozen=True)
class PyramidFile:
    """What one file holds, by document. Summaries are by system and then by document."""

    name: str
    ducview: list[DucFile] = field(default_factory=list)
    references: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, list[Unit]] = field(default_factory=dict)
    summaries: dict[str, dict[str, str]] = field(default_factory=dict)
    votes: VotesBySummary = field(default_factory=dict)


def read_ducview_file(source: Source, feedback: ProgressReporter) -> PyramidFile | None:
    sources = unzipped(source, feedback) or ([source] if is_ducview(source) else [])
    return (
        PyramidFile(source.name, [read_ducview(x, feedback) for x in sources]) if sources else None
    )


def read_pyramid_table(
    table: Table, expected: bool, feedback: ProgressReporter
) -> PyramidFile | None:
    """Reads votes, units, summaries or references, but no table that may hold other judgements.

    Unless such files are `expected`, a table of texts must call its columns `document` and `text`.
    """
    # A first column with no name is a data frame's index.
    columns = set(table.columns) - {"column 1"}
    # Whichever column names the systems stands for them here.
    if named := system_columns(columns):
        columns = columns - set(named) | {"system"}
    document, unit, text = (
        next((x for x in names if x in columns), None) for names in (DOCUMENT_FIRST, UNIT, TEXT)
    )
    if not document or (document in ("id", "item") and not expected):
        return None
    if unit and {"system", "label"} <= columns and _holds_votes(table):
        return PyramidFile(table.name, votes=read_votes(table, feedback))
    rest, plain = columns - {document, text}, {"document", "text"} <= columns
    further = {x for x in rest - {unit, "system"} if not _REFERENCE.fullmatch(x)}
    if further and plain and (expected or unit) and not _may_be_judgements(table):
        note_skipped(feedback, table.name, "columns", sorted(further))
        rest -= further
    if text and unit and rest == {unit}:
        return PyramidFile(table.name, units=read_units(table))
    if not (expected or plain):
        return None
    if text and rest == {"system"}:
        return PyramidFile(table.name, summaries=documents.summaries_in(table))
    if (text or rest) and all(map(_REFERENCE.fullmatch, rest)):
        return PyramidFile(table.name, references=_references(table))
    return None


def _may_be_judgements(table: Table) -> bool:
    named = any(re.fullmatch(LABEL_NAMES, x) for x in table.columns)
    return named or not guess_roles(table, ImportOptions()).error


def _holds_votes(table: Table) -> bool:
    """A table with annotators whose labels are not yes or no holds ordinary judgements."""
    if "item" in table.columns:
        return False
    if not any(x in table.columns for x in ANNOTATOR):
        return True
    labels = {fold(x) for x in {row.cells["label"] for row in table.rows} if not is_missing(x)}
    others = labels - LABELS.keys()
    return len(others) < len(labels) / 2 and not any(x.lstrip("-").isdecimal() for x in others)


def _references(table: Table) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    problems = []
    for row in documents.gather_references(table).rows:
        try:
            texts = documents.references_in(row.cells["references"])
            if not (key := unescape_formula(row.cells["id"]).strip()) or not texts:
                raise InputError(f"has no {'reference' if key else 'document'}.")
            if found.setdefault(key, texts) != texts:
                raise InputError("its document has other references above.")
        except InputError as error:
            problems.append(table.problem(row, error))
    refuse(problems)
    return found
