"""Brings an M2 file into a study, as the sentences and references of a `correction` stage."""

from annotation import stages
from annotation.itemfiles import read_items
from annotation.items import Changes, active_items, change_items, without_withdrawn
from annotation.models import Stage
from annotation.tasktypes.correction import CorrectionTask
from projects.errors import InputError, listed
from projects.feedback import Feedback
from projects.files.media import Media
from projects.files.tables import Table
from projects.models import Study
from projects.studies import create_study
from projects.transactions import writing


def add_sentences(table: Table, key: str, feedback: Feedback, stage_key: str | None) -> None:
    """A new stage is closed, as it has its references, and is followed by a `closest` stage."""
    items = read_items(table, CorrectionTask({}), Media(), feedback).items
    existing = Stage.objects.filter(study__key=key)
    found = existing.filter(key=stage_key) if stage_key else existing.filter(type="correction")
    if (stage := found.first()) and stage.type != "correction":
        raise InputError(f"{table.name}: has sentences, but {stage.key!r} is a {stage.type} stage.")
    if stage is None:
        with writing():
            study = Study.objects.filter(key=key).first() or create_study(key, key)
            stage = stages.create_stage(
                study, stage_key or stages.unused_key(study, "sources"), "correction"
            )
            stages.set_state(stage, Stage.State.CLOSED)
            stages.create_stage(study, stages.unused_key(study, "outputs"), "closest", stage)
    new = without_withdrawn(stage, items)
    known = [x for x in active_items(stage).iterator() if x.key in new]
    if others := [x.key for x in known if not x.record.is_like(new.pop(x.key))]:
        raise InputError(
            f"{table.name}: the stage {stage.key!r} has other sentences or edits under the numbers "
            f"{listed(others)}. Bring the file into a new stage."
        )
    change_items(stage, Changes(list(new.values())), feedback)
