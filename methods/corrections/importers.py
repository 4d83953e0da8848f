"""Brings an M2 file into a study, as the sentences and references of a `correction` stage."""

from collections.abc import Sequence

from annotation.design.item_files import read_items
from annotation.importers.base import Importer
from annotation.models import Stage
from annotation.stages import lifecycle
from annotation.stages.items import ItemChanges, active_items, change_items, without_withdrawn
from manyvoices.errors import InputError, listed
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportOptions
from manyvoices.importers.tools.options import refuse_options
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections.files import sentence_table
from manyvoices.scoring.corrections.m2 import is_m2
from manyvoices.tables.table import Table
from methods.corrections.tasks.correction import CorrectionTask
from projects.database.transactions import write_transaction
from projects.media.item_media import Media
from projects.models import Study
from projects.studies import create_study


class M2Importer(Importer[Table]):
    def read_file(self, source: Source, options: ImportOptions) -> Table | None:
        if not is_m2(source):
            return None
        refuse_options(source.name, options)
        return sentence_table(source, "id")

    def count_answers(self, contents: Table) -> int:
        return len(contents.rows)

    def write(self, files: Sequence[Table], stage_key: str | None) -> None:
        for table in files:
            _add_sentences(table, self.study_key, self.feedback, stage_key)


def _add_sentences(
    table: Table, key: str, feedback: ProgressReporter, stage_key: str | None
) -> None:
    """A new stage starts closed, since the file has its references. A `closest` stage follows."""
    items = read_items(table, CorrectionTask({}), Media(), feedback).items
    existing = Stage.objects.filter(study__key=key)
    found = existing.filter(key=stage_key) if stage_key else existing.filter(type="correction")
    if (stage := found.first()) and stage.type != "correction":
        raise InputError(f"{table.name}: has sentences, but {stage.key!r} is a {stage.type} stage.")
    if stage is None:
        with write_transaction():
            study = Study.objects.filter(key=key).first() or create_study(key, key)
            stage = lifecycle.create_stage(
                study, stage_key or lifecycle.unused_key(study, "sources"), "correction"
            )
            lifecycle.set_state(stage, Stage.State.CLOSED)
            lifecycle.create_stage(study, lifecycle.unused_key(study, "outputs"), "closest", stage)
    new = without_withdrawn(stage, items)
    known = [x for x in active_items(stage).iterator() if x.key in new]
    if others := [x.key for x in known if not x.record.is_like(new.pop(x.key))]:
        raise InputError(
            f"{table.name}: the stage {stage.key!r} has other sentences or edits under the numbers "
            f"{listed(others)}. Bring the file into a new stage."
        )
    change_items(stage, ItemChanges(list(new.values())), feedback)
