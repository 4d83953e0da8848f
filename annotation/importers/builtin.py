"""The core's importers, which all bring labels into a `form` stage.

To support another annotation tool, subclass `FormImporter` and read its files as an `ImportBatch`.
"""

from collections.abc import Sequence

from annotation.design.platforms import PLATFORMS
from annotation.importers.annotators import save_attributes
from annotation.importers.base import Importer, IsErased, refuse_options
from annotation.importers.form_fit import fit_to_form
from annotation.importers.form_stages import find_form_stage, made_by_import, save_batch
from manyvoices.errors import InputError, listed
from manyvoices.files.json_records import JsonRecord
from manyvoices.files.source import Source
from manyvoices.importers import labelstudio, lewidi, mturk
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.importers.roles import HEADER_NAMES
from manyvoices.progress import ProgressReporter
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold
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


class MTurkImporter(FormImporter):
    tools = ("MTurk",)

    def read_table(self, table: Table, options: ImportOptions) -> ImportBatch | None:
        if not mturk.is_mturk(table):
            return None
        refuse_options(table.name, [x for x in options.annotators if fold(x) != "workerid"])
        return mturk.read_mturk(table, options, self.feedback)


class LabelStudioImporter(FormImporter):
    tools = ("Label Studio",)

    def read_json(
        self, source: Source, records: Sequence[JsonRecord], options: ImportOptions
    ) -> ImportBatch | None:
        if not labelstudio.is_task(records[0].values):
            return None
        batch = labelstudio.TaskReader(source.name).read(records, self.feedback)
        return _select_questions(batch, options)

    def read_table(self, table: Table, options: ImportOptions) -> ImportBatch | None:
        if not labelstudio.is_flat_export(table):
            return None
        tasks = labelstudio.flat_tasks(table, options)
        batch = labelstudio.TaskReader(table.name).read(tasks, self.feedback)
        return _select_questions(batch, options)


class LeWiDiImporter(FormImporter):
    tools = ("LeWiDi",)

    def read_json(
        self, source: Source, records: Sequence[JsonRecord], options: ImportOptions
    ) -> ImportBatch | None:
        if len(records) > 1 or not (values := records[0].values):
            return None
        if lewidi.is_lewidi(values):
            return _select_questions(lewidi.read_lewidi(source.name, values), options)
        if lewidi.describes_annotators(values):
            return _select_questions(lewidi.read_annotators(source.name, values), options)
        return None


def _select_questions(batch: ImportBatch, options: ImportOptions) -> ImportBatch:
    """Keeps the questions that --label names, for formats that fix the item and the annotator."""
    refuse_options(batch.name, options.item, options.annotators)
    if wanted := set(map(fold, options.labels)):
        if unknown := wanted - set(map(fold, batch.questions)):
            cause = f"has no question {listed(unknown)}. Found {listed(batch.questions)}."
            raise InputError(f"{batch.name}: {cause}")
        batch.questions = {name: x for name, x in batch.questions.items() if fold(name) in wanted}
    return batch


BUILT_IN = (MTurkImporter, LabelStudioImporter, LeWiDiImporter, FormImporter)
