"""Opens a stage, after deriving its items from the stage before it."""

from functools import cache
from typing import Any

from annotation import snapshots
from annotation.embeddings import SPELLING, Embedder, ModelUnavailable, load_embedder
from annotation.items import active_items, begun_items, change_items, compare_items
from annotation.models import Stage
from annotation.records import ItemRecord, StageRecord
from annotation.rounds import open_to_all
from annotation.tasktypes.base import TaskType, Upstream
from projects.errors import InputError
from projects.feedback import Feedback
from projects.studies import editing
from projects.text import digest
from projects.transactions import writing

# A preview is drawn again at every change in the builder, so it reads little.
FORETASTE_ROWS, FORETASTE_GROUPS = 5000, 30


def advance(stage: Stage, feedback: Feedback, use_model: bool = True) -> None:
    """Safe to repeat: items that somebody has begun stay, and the rest are derived anew."""
    with editing(stage.study.key):
        stage.refresh_from_db()
        if stage.source is not None:
            _derive(stage, stage.source, feedback, use_model)
        open_to_all(stage)


def is_behind(stage: Stage) -> bool:
    """Whether the stage's settings, or what it draws on, have changed since it was advanced."""
    if stage.source is None or not stage.drawn_mark:
        return False
    return stage.drawn_mark != _mark(stage, stage.source)


def foretaste(stage: Stage, task_type: TaskType[Any, Any]) -> list[ItemRecord]:
    """For a preview: what advancing might derive from the start of a table of material."""
    if (source := stage.source) is None or not source.task_type.asks_nobody:
        return []
    first = snapshots.item_records(active_items(source)[:FORETASTE_ROWS])
    group_of = source.task_type.group_of
    groups = set(list(dict.fromkeys(map(group_of, first)))[:FORETASTE_GROUPS])
    record = StageRecord(source.key, source.type, [x for x in first if group_of(x) in groups], [])
    try:
        return task_type.derive(Upstream(record, [], lambda: SPELLING, Feedback()))
    except InputError:  # The whole table may yet be enough.
        return []


def _mark(stage: Stage, source: Stage) -> str:
    return digest(
        [
            snapshots.mark(source, stage.task_type.judges_outputs, for_results=False),
            stage.protocol.settings,
        ]
    )


def _derive(stage: Stage, source: Stage, feedback: Feedback, use_model: bool) -> None:
    @cache
    def embedder() -> Embedder:
        if not use_model:
            return SPELLING
        try:
            return load_embedder()
        except ModelUnavailable as error:
            feedback.note(f"Answers are arranged by spelling, not meaning. {error}")
            return SPELLING

    earlier = len(feedback.notes)
    mark = _mark(stage, source)
    record = snapshots.read_stage(source)
    begun = list(begun_items(stage))
    derived = stage.task_type.derive(
        Upstream(
            record,
            [x.record for x in begun],
            embedder,
            feedback,
            lambda: snapshots.read_stage(stage),
        )
    )
    snapshot = snapshots.freeze(source, record)
    change_items(stage, compare_items(stage, derived, keep=begun), feedback)
    with writing():
        stage.drawn_from, stage.drawn_mark, stage.notes = snapshot, mark, feedback.notes[earlier:]
        stage.save(update_fields=["drawn_from", "drawn_mark", "notes"])
        if stage.keeps_authors_out:  # Somebody who was admitted may have written answers since.
            stage.enrolments.update(cleared=False)
