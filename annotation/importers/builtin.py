"""The core's importers, which bring labels into a `form` stage."""

from collections.abc import Sequence

from annotation.design.platforms import PLATFORMS
from annotation.importers.annotators import IsErased
from annotation.importers.base import Description, Importer
from annotation.importers.form_stages import plan_batches
from annotation.importers.plan import ImportPlan
from annotation.models import Judgement
from manyvoices.files.source import Source
from manyvoices.importers import tool_exports
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.importers.roles import HEADER_NAMES
from manyvoices.tables.table import Table
from projects.accounts.erased_ids import FROM_FILE


class FormImporter(Importer[ImportBatch]):
    """It recognises nothing itself, but gets the tables that no other importer recognises."""

    column_names = tuple(HEADER_NAMES)
    stage_types = ("form",)
    # What the preview calls a file that is no tool's export.
    table_name = "A table"

    def count_answers(self, contents: ImportBatch) -> int:
        return len(contents.judgements)

    def describe(self, contents: ImportBatch) -> Description:
        people = {x.annotator for x in contents.judgements if not x.by_model} | {
            *contents.attributes
        }
        counts = {"item": len(contents.items), "annotator": len(people - {""})}
        format_ = f"An export from {contents.tool}" if contents.tool else self.table_name
        return Description(format_, counts)

    def remove_erased(self, contents: ImportBatch, is_erased: IsErased) -> set[str]:
        names = {x.annotator for x in contents.judgements if x.annotator and not x.by_model}
        names |= {x.judgement.annotator for x in contents.retracted} - {""}
        erased = {name for name in names if is_erased(contents.platform or FROM_FILE, name)}
        # A table of annotators may name them by their id on any platform.
        for name in contents.attributes.keys() - names:
            if any(is_erased(platform, name) for platform in (FROM_FILE, "mturk", *PLATFORMS)):
                erased.add(name)
        contents.judgements = [
            x for x in contents.judgements if x.by_model or x.annotator not in erased
        ]
        contents.retracted = [x for x in contents.retracted if x.judgement.annotator not in erased]
        for name in erased:
            contents.attributes.pop(name, None)
        return erased

    def plan(self, files: Sequence[ImportBatch], stage_key: str | None, plan: ImportPlan) -> None:
        for batch in files:
            if batch.annotator_is_guessed and not batch.options.annotator_per_file:
                self._follow_stage(batch, stage_key)
        plan_batches(files, stage_key, plan, self.feedback)

    def _follow_stage(self, batch: ImportBatch, stage_key: str | None) -> None:
        """A stage that names nobody may have this work already, and would get it twice."""
        judgements = Judgement.objects.filter(item__stage__study__key=self.study_key)
        if stage_key:
            judgements = judgements.filter(item__stage__key=stage_key)
        if judgements.exists() and not judgements.exclude(annotator=None).exists():
            for judgement in batch.judgements:
                judgement.annotator = judgement.source_id = ""
            self.feedback.note(f"{batch.name}: the stage names no annotators, so nor does this.")


class ToolImporter(FormImporter):
    """Reads the exports of all the annotation tools that the library knows."""

    tools = tuple(tool.name for tool in tool_exports.FORMATS)
    column_names = tuple(tool_exports.HEADER_NAMES)

    def read_file(self, source: Source, options: ImportOptions) -> ImportBatch | None:
        return tool_exports.read_export(source, options, self.feedback)

    def read_table(self, table: Table, options: ImportOptions) -> ImportBatch | None:
        return tool_exports.read_export_table(table, options, self.feedback)


BUILT_IN = (ToolImporter, FormImporter)
