"""Adds a table's rows to a stage's items, from a page or the API. Nothing is replaced."""

from collections.abc import Mapping
from typing import Any

from annotation import stages, uploads
from annotation.columns import Casting
from annotation.itemfiles import MAX_PROBLEMS, read_items
from annotation.items import Changes, active_items, change_items, without_withdrawn
from annotation.models import Stage, Upload
from annotation.tasktypes.base import TaskType
from projects.errors import InputError, quoted, refuse
from projects.feedback import Feedback
from projects.files.media import Media
from projects.files.tables import Table
from projects.storage import store_media
from projects.studies import editing
from projects.text import counted


def add_items(
    stage: Stage,
    table: Table,
    media: Media,
    feedback: Feedback,
    task_type: TaskType[Any, Any] | None = None,
) -> int:
    """Returns how many are new. `task_type`, if given, becomes the stage's settings."""
    with editing(stage.study.key):
        stage.refresh_from_db()
        if stage.source_id:
            raise InputError(f"the stage {stage.key!r} draws its items from the one before it.")
        read = read_items(table, task_type or stage.task_type, media, feedback)
        new, clashing = without_withdrawn(stage, read.items), set()
        for item in active_items(stage).iterator():
            if new.pop(item.key, item.record) != item.record:
                clashing.add(item.key)
        cause = "the stage has another item with the id {}. Withdraw that, or use a new id."
        rows = [(row, item.key) for row, item in zip(table.rows, read.items, strict=True)]
        refuse(
            [table.problem(row, cause.format(quoted(key))) for row, key in rows if key in clashing],
            MAX_PROBLEMS,
        )
        if known := len(read.items) - len(new):
            feedback.note(f"Passed over {counted(known, 'row')} that the stage already has.")
        store_media(stage.study_id, media, feedback)
        if task_type:
            settings = task_type.settings.model_dump(mode="json")
            stages.set_protocol(stage, stage.protocol.instructions, settings)
        change_items(stage, Changes(list(new.values())), feedback)
    return len(new)


def casting(stage: Stage, table: Table, first: bool | None = None) -> Casting:
    return Casting(table, stage.task_type, not stage.item_count if first is None else first)


def add_upload(
    upload: Upload, roles: Mapping[str, str], first: bool, first_id: int, feedback: Feedback
) -> None:
    """Safe to repeat, as `first` and `first_id` are those of the moment when the lead confirmed."""
    stage = upload.stage
    with uploads.opened(upload) as delivery:
        table = delivery.table(stage.task_type)
        table, task_type = casting(stage, table, first).cast(roles, first_id)
        add_items(stage, table, Media(delivery.files), feedback, task_type if first else None)
    uploads.discard(upload)
