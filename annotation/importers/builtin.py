"""The core's importers, which bring labels into a `form` stage."""

from collections.abc import Sequence

from annotation.design.platforms import PLATFORMS
from annotation.importers.annotators import save_attributes
from annotation.importers.base import Importer, IsErased
from annotation.importers.form_fit import fit_to_form
from annotation.importers.form_stages import find_form_stage, made_by_import, save_batch
from annotation.models import Item
from manyvoices.files.source import Source
from manyvoices.importers import tool_exports
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.importers.roles import HEADER_NAMES
from manyvoices.importers.same_items import adopt_known_keys
from manyvoices.progress import ProgressReporter
from manyvoices.tables.table import Table
from manyvoices.text.strings import counted
from projects.accounts.erased_ids import FROM_FILE
from projects.studies import find_study


class FormImporter(Importer[ImportBatch]):
    """It recognises nothing itself, but gets the tables that no other importer recognises."""

    column_names = tuple(HEADER_NAMES)
    stage_types = ("form",)

    def count_answers(self, contents: ImportBatch) -> int:
        return len(contents.judgements)

    def remove_erased(self, contents: ImportBatch, is_erased: IsErased) -> set[str]:
        names = {x.annotator for x in contents.judgements if x.annotator and not x.by_model}
        erased = {name for name in names if is_erased(contents.platform or FROM_FILE, name)}
        # A table of annotators may name them by their id on any platform.
        for name in contents.attributes.keys() - names:
            if any(is_erased(platform, name) for platform in (FROM_FILE, "mturk", *PLATFORMS)):
                erased.add(name)
        contents.judgements = [
            x for x in contents.judgements if x.by_model or x.annotator not in erased
        ]
        for name in erased:
            contents.attributes.pop(name, None)
        return erased

    def check(self, files: Sequence[ImportBatch], stage_key: str | None) -> None:
        for batch in files:
            if batch.judgements:
                stage = find_form_stage(self.study_key, stage_key)
                settings = stage.protocol.settings if stage else None
                fit_to_form(batch, ProgressReporter(), settings, made_by_import(stage))

    def write(self, files: Sequence[ImportBatch], stage_key: str | None) -> None:
        for batch in files:
            if batch.judgements:
                save_batch(batch, self.study_key, self.feedback, stage_key)
            else:
                save_attributes(find_study(self.study_key), batch, self.feedback)


class ToolImporter(FormImporter):
    """Reads the exports of all the annotation tools that the library knows."""

    tools = tuple(tool.name for tool in tool_exports.FORMATS)
    column_names = tuple(tool_exports.HEADER_NAMES)

    def read_file(self, source: Source, options: ImportOptions) -> ImportBatch | None:
        return tool_exports.read_export(source, options, self.feedback)

    def read_table(self, table: Table, options: ImportOptions) -> ImportBatch | None:
        return tool_exports.read_export_table(table, options, self.feedback)

    def write(self, files: Sequence[ImportBatch], stage_key: str | None) -> None:
        for batch in files:
            if batch.item_content and (stage := find_form_stage(self.study_key, stage_key)):
                items = stage.items.filter(state__in=(Item.State.ACTIVE, Item.State.WITHDRAWN))
                known = dict(items.order_by("pk").values_list("key", "fields"))
                if count := adopt_known_keys(batch, known):
                    found = counted(count, "item")
                    self.feedback.note(f"{batch.name}: the stage has {found} under other ids.")
            super().write([batch], stage_key)


BUILT_IN = (ToolImporter, FormImporter)
