"""The columns that a stage's items have, or will have once it has drawn on an earlier stage."""

from annotation.models import Stage
from annotation.stages.items import active_items
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.form import judged_answers
from manyvoices.files.media_types import file_kind


def versions_of(stage: Stage) -> list[TaskType]:
    return [stage.task_type_under(x) for x in stage.protocols.order_by("version")]


def expected_columns(stage: Stage) -> dict[str, str]:
    """Each column with its kind. It is empty while the items at the chain's start are missing."""
    if stage.item_count or not (stage.judges_answers and (source := stage.source)):
        return dict(stage.columns)
    if source.takes_any_columns:
        kinds = expected_columns(source)
    elif first := active_items(source).first():
        kinds = dict.fromkeys(source.task_type.readable_fields(first.record), "text")
        kinds |= {name: file_kind(file) for name, file in first.media.items() if name in kinds}
    else:
        kinds = {}
    return judged_answers.derived_columns(versions_of(source), kinds) if kinds else {}


def columns_to_offer(stage: Stage) -> list[str]:
    """The columns that the builder lets a lead show."""
    source = stage.source if stage.judges_answers else None
    answers = judged_answers.answer_columns([source.task_type]) if source else []
    return list(expected_columns(stage) or dict.fromkeys([*stage.task_type.columns, *answers]))
