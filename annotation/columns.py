"""The part that each column of a lead's table plays: guessed first, then confirmed by them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from annotation.itemfiles import sample_of
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.tabular import media_kind
from projects.errors import InputError, listed
from projects.files.tables import Row, Table

ID, PRIVATE = "id", "private"
STYLES = {
    "text": "Show as text",
    "markdown": "Show as Markdown",
    "image": "Show as a picture",
    "audio": "Play as a sound",
}
_ID_NAMES = re.compile(r"(.*[ _-])?(id|key|no|nr|number|index)\.?|item|name|#")
_TEXT_NAMES = re.compile(
    r"text|title|headline|caption|sentence|content|body|message|slogan|review|question|prompt"
)


@dataclass(frozen=True)
class Casting:
    table: Table
    task_type: TaskType[Any, Any]
    # False once the stage has items: more of them must fit the columns that it shows.
    first: bool

    @property
    def free(self) -> bool:
        return self.first and self.task_type.takes_any_columns

    @property
    def roles(self) -> dict[str, str]:
        """The label of each role."""
        named = {f"as {name}": f"Use as “{name}”" for name in self.task_type.columns}
        return {ID: "The item's id", **(STYLES if self.free else named), PRIVATE: "Keep private"}

    def guess(self) -> dict[str, str]:
        """What is in doubt stays private, as it may give away a system or a gold answer."""
        sample = sample_of(self.table)
        roles = {column: self._guess(column, cells) for column, cells in sample.items()}
        unused = [column for column, role in roles.items() if role == PRIVATE]
        for column in sorted(filter(_ID_NAMES.fullmatch, unused), key=lambda x: x != ID):
            if column == ID or len({x.cells[column] for x in self.table.rows}) == len(
                self.table.rows
            ):
                roles[column] = ID
                unused.remove(column)
                break
        wanted = ["text"] if self.free else [f"as {name}" for name in self.task_type.columns]
        if len(unused) == 1 and wanted and set(roles.values()) <= {ID, PRIVATE}:
            roles[unused[0]] = wanted[0]
        return roles

    def check(self, roles: Mapping[str, str]) -> None:
        if roles.keys() != set(self.table.columns) or not set(roles.values()) <= self.roles.keys():
            raise InputError("the stage has changed since these columns were chosen. Choose again.")
        for role, times in Counter(roles.values()).items():
            if times > 1 and role not in (PRIVATE, *STYLES):
                both = listed(column for column in roles if roles[column] == role)
                raise InputError(f"only one of {both} can have the role “{self.roles[role]}”.")
        if set(roles.values()) <= {ID, PRIVATE}:
            raise InputError("annotators would see nothing. Choose a column to show.")

    def cast(self, roles: Mapping[str, str], first_id: int) -> tuple[Table, TaskType[Any, Any]]:
        """The table under the names that the type reads, and the type set to show it.

        With no column for the id, rows are numbered from `first_id`.
        """
        self.check(roles)
        names = {column: self._name(column, roles[column]) for column in self.table.columns}
        columns, rows = list(names.values()), self.table.rows
        if ID not in columns or any(old != new for old, new in names.items()):
            rows = [
                Row(row.place, {ID: str(number)} | {names[k]: v for k, v in row.cells.items()})
                for number, row in enumerate(rows, first_id)
            ]
        table = replace(self.table, columns=list(dict.fromkeys([ID, *columns])), rows=rows)
        styles = {names[x]: roles[x] for x in self.table.columns if roles[x] in STYLES}
        return table, self.task_type.showing(styles) if self.free else self.task_type

    def _guess(self, column: str, cells: list[str]) -> str:
        kind = media_kind(column, cells) if column != ID else None
        if self.free:
            known = column in self.task_type.columns and column != ID
            return kind or ("text" if known or _TEXT_NAMES.fullmatch(column) else PRIVATE)
        return f"as {column}" if column in self.task_type.columns else PRIVATE

    def _name(self, column: str, role: str) -> str:
        if role == ID or role.startswith("as "):
            return role.removeprefix("as ")
        reserved = (ID,) if self.free else (ID, *self.task_type.columns)
        return f"{column} (as uploaded)" if column in reserved else column
