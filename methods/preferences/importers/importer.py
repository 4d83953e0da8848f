"""Recognises a table of votes on pairs, ours or Chatbot Arena's."""

import shlex
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms

from annotation.importers.builtin import FormImporter
from annotation.importers.plan import ImportPlan
from annotation.models import Stage
from manyvoices.errors import InputError
from manyvoices.files.media_types import media_kind
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.records import JSON
from manyvoices.scoring.preferences.imported_votes import vote_batch
from manyvoices.scoring.preferences.vote_columns import (
    SIDES,
    WINNER,
    WINNER_CODES_HELP,
    WINNER_FLAGS,
    VoteOptions,
    usual_column,
)
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold
from methods.preferences.importers.stage import plan_votes
from projects.models import Study
from projects.views.forms import line_field

# These are the most that a system's name is expected to have.
_LONGEST_NAME, _MOST_WORDS = 200, 4
_NAMES = ("key", "prompt")
_LABELS = {
    "left": "Column of the system on the left",
    "right": "Column of the system on the right",
    "winner": "Column of the winner",
    "winner_codes": "Values that stand for a win on the left, a win on the right and a tie",
    "criterion": "Criterion that the votes are on",
}


class VoteImporter(FormImporter):
    """Its contents are an `ImportBatch` of `ImportedVote`s."""

    tools = ("Chatbot Arena",)
    column_names = tuple(sorted(VoteOptions().expected_columns))
    stage_types = ("pairwise",)
    table_name = "Votes on pairs"
    parameter_names = tuple(_LABELS)

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        for side in ("left", "right"):
            text = f"in a table of votes, names the system on the {side}"
            parser.add_argument(f"--{side}", default="", metavar="COLUMN", help=text)
        parser.add_argument("--winner", default="", metavar="COLUMN", help="says who won a vote")
        parser.add_argument(
            "--winner-codes",
            nargs="+",
            action=_AsOneText,
            default="",
            metavar="CODE",
            help=WINNER_CODES_HELP,
        )
        text = "what the votes are on, if the stage has several criteria"
        parser.add_argument("--criterion", default="", metavar="KEY", help=text)

    @classmethod
    def form_fields(cls, study: Study | None) -> dict[str, forms.Field]:
        return {name: line_field(label=label, required=False) for name, label in _LABELS.items()}

    def read_table(self, table: Table, options: ImportOptions) -> ImportBatch | None:
        is_for_a_form = options.labels or options.level or options.roles or options.layout
        if is_for_a_form or len(options.annotators) > 1 or len(options.items) > 1:
            return None
        given = self._vote_options(options)
        criteria = [] if given.winner else self._criterion_columns(table)
        is_meant = given.left or given.right or given.winner or given.winner_codes
        if not (is_meant or self._holds_votes(table, options, criteria)):
            return None
        return vote_batch(table, given, criteria, options.dates, self.feedback)

    def plan(self, files: Sequence[ImportBatch], stage_key: str | None, plan: ImportPlan) -> None:
        plan_votes(files, stage_key, self.parameters.get("criterion", ""), plan, self.feedback)

    def _vote_options(self, options: ImportOptions) -> VoteOptions:
        given = {**self.parameters, **options.parameters}
        left, right, winner, codes = (
            given.get(name, "") for name in ("left", "right", "winner", "winner_codes")
        )
        try:
            words = shlex.split(codes)
        except ValueError as error:
            raise InputError(f"the winners' codes cannot be read: {error}.") from None
        return VoteOptions(left, right, winner, options.item, "".join(options.annotators), words)

    @cached_property
    def _stages(self) -> list[Stage]:
        return list(Stage.objects.filter(study__key=self.study_key))

    def _settings(self, type_: str, name: str) -> list[JSON]:
        """The entries of one setting, over the study's stages of a type."""
        stages = (stage for stage in self._stages if stage.type == type_)
        return [entry for stage in stages for entry in stage.protocol.settings[name]]

    def _criterion_columns(self, table: Table) -> list[str]:
        """A table with no column `winner` may have one for each of a stage's criteria."""
        if usual_column(table, [*WINNER, *WINNER_FLAGS]):
            return []
        keys = (fold(criterion["key"]) for criterion in self._settings("pairwise", "criteria"))
        return list(dict.fromkeys(filter(None, (usual_column(table, [key]) for key in keys))))

    def _holds_votes(self, table: Table, options: ImportOptions, criteria: Sequence[str]) -> bool:
        sides = [usual_column(table, names) for names in (SIDES, SIDES.values())]
        winner = usual_column(table, [*WINNER, *WINNER_FLAGS])
        # A form may ask for a winner too, and may have been imported from a table like this one.
        asked = {fold(x[part]) for x in self._settings("form", "questions") for part in _NAMES}
        if winner in asked:
            return False
        types = {stage.type for stage in self._stages}
        if "pairwise" in types and "form" not in types:
            # The table can hardly be anything else, so it is told which column it lacks.
            return bool(winner or any(sides))
        if options.item and "pairwise" not in types:
            return False
        return bool(winner or criteria) and all(sides) and _are_names(table, sides)


class _AsOneText(Action):
    """An importer's parameters are texts, so that a page and a job can hold them too."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, *given: Any) -> None:
        setattr(namespace, self.dest, shlex.join(given[0]))


def _are_names(table: Table, columns: Sequence[str]) -> bool:
    """Whether the columns name systems, and do not hold the texts or files that were compared."""
    cells = {cell for column in columns for cell in table.keys(column).values}
    are_short = all(len(cell) <= _LONGEST_NAME and "\n" not in cell for cell in cells)
    sentences = sum(len(cell.split()) > _MOST_WORDS for cell in cells)
    return are_short and 2 * sentences < len(cells) and not media_kind(columns[0], list(cells))
