"""A plain table's columns as a lead sees them, with the roles that they are to confirm."""

from collections.abc import Mapping
from dataclasses import replace

from annotation.importers.form_fit import known_question
from manyvoices.errors import InputError
from manyvoices.importers.batch import LEVELS, ImportOptions
from manyvoices.importers.judgement_table import understand
from manyvoices.importers.options import KINDS
from manyvoices.importers.roles import ANNOTATOR, ANNOTATOR_LABELS, QUESTION, ROLES
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.tables.table import Table

ROWS = 4
# Each column is a field of the form, and Django accepts 1,000 fields in a request.
MAX_COLUMNS = 900


class Preview:
    def __init__(
        self, table: Table, prefix: str, settings: JSON | None, hints: ImportOptions
    ) -> None:
        """`settings` are those of the form that it is to join, and `hints` what a stage shows."""
        self.table, self.prefix, self.level = table, prefix, ""
        self.guess = guess = understand(table, hints, ProgressReporter())
        self.table, self.hints = guess.table, hints
        if len(table.columns) > MAX_COLUMNS:
            cause = f"has over {MAX_COLUMNS} columns. Bring it in with the command `ingest`."
            raise InputError(f"{table.name}: {cause}")
        if guess.error and len(table.rows) < 2:
            raise InputError(f"{table.name}: is not a table of judgements or of annotators.")
        self.kinds: dict[str, str] = {}
        for name in (questions := guess.with_role(QUESTION)):
            kind = (known_question(name, len(questions) == 1, settings) or {}).get("kind")
            self.kinds[name] = str(kind) if kind in KINDS else QUESTION
        self.roles = guess.roles | self.kinds

    @property
    def unsure(self) -> bool:
        """Whether nothing in the table says who judged."""
        return not self.guess.with_role(ANNOTATOR)

    @property
    def columns(self) -> list[tuple[str, str, str, list[str]]]:
        """For each column: the name of its form field, its own name, its role and first cells."""
        head = self.table.rows[:ROWS]
        return [
            (f"{self.prefix}-{n}", x, self.roles[x], [row.cells[x][:200] for row in head])
            for n, x in enumerate(self.table.columns)
        ]

    def confirm(self, sent: Mapping[str, object]) -> ImportOptions:
        for field, name, role, _ in self.columns:
            self.roles[name] = str(sent[field]) if sent.get(field) in (*ROLES, *KINDS) else role
        if self.hints and self.roles == self.guess.roles:
            return replace(self.hints, previewed=True)
        level = str(sent.get(f"{self.prefix}-level"))
        self.level = level if level in LEVELS and ANNOTATOR_LABELS in self.roles.values() else ""
        # A kind that was left as guessed is read as leniently as the command reads it.
        roles = {x: QUESTION if y == self.kinds.get(x) else y for x, y in self.roles.items()}
        return ImportOptions.of_job({"level": self.level, "roles": roles, "previewed": True})
