"""A plain table's columns as a lead sees them, with the roles that they are to confirm."""

from collections.abc import Mapping

from annotation.elsewhere import roles as r
from annotation.elsewhere.batch import LEVELS, Wishes
from annotation.elsewhere.fitting import known_question
from annotation.elsewhere.guessing import guess_roles
from annotation.records import JSON
from projects.errors import InputError
from projects.files.tables import Table

ROWS = 4
# A form takes 1,000 fields.
MAX_COLUMNS = 900


class Preview:
    def __init__(self, table: Table, prefix: str, settings: JSON | None) -> None:
        """`settings` are those of the stage that the table is to join."""
        self.table, self.prefix, self.level = table, prefix, ""
        self.guess = guess = guess_roles(table, Wishes())
        if len(table.columns) > MAX_COLUMNS:
            cause = f"has over {MAX_COLUMNS} columns. Bring it in with the command `ingest`."
            raise InputError(f"{table.name}: {cause}")
        if guess.obstacle and len(table.rows) < 2:
            raise InputError(f"{table.name}: is not a table of judgements or of annotators.")
        self.kinds = {}
        for name in (questions := guess.having(r.QUESTION)):
            kind = (known_question(name, len(questions) == 1, settings) or {}).get("kind")
            self.kinds[name] = kind if kind in r.KINDS else guess.labels(name).kind(name)
        self.roles = guess.roles | self.kinds

    @property
    def unsure(self) -> bool:
        """Whether nothing in the table says who judged."""
        return not self.guess.having(r.ANNOTATOR)

    @property
    def columns(self) -> list[tuple[str, str, str, list[str]]]:
        """Each one's field in the form, name, role and first cells."""
        head = self.table.rows[:ROWS]
        return [
            (f"{self.prefix}-{n}", x, self.roles[x], [row.cells[x][:200] for row in head])
            for n, x in enumerate(self.table.columns)
        ]

    def confirm(self, sent: Mapping[str, object]) -> Wishes:
        for field, name, role, _ in self.columns:
            self.roles[name] = str(sent[field]) if sent.get(field) in r.ROLES else role
        level = str(sent.get(f"{self.prefix}-level"))
        self.level = level if level in LEVELS and r.THEIRS in self.roles.values() else ""
        # A kind that was left as guessed is read as leniently as the command reads it.
        roles = {x: r.QUESTION if y == self.kinds.get(x) else y for x, y in self.roles.items()}
        return Wishes(level=self.level, roles=roles)
