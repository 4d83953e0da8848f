"""Making stages, and the changes that a lead can make to them."""

from typing import Any

from django.conf import settings as site
from django.db.models import F
from django.urls import reverse

from annotation.models import Item, Round, Stage
from annotation.records import JSON
from annotation.studyfile import StageOptions
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.base import TaskType
from projects.errors import InputError, quoted, suggestion
from projects.models import Study
from projects.transactions import writing


def find_stage(study: Study, key: str) -> Stage:
    stages = {stage.key: stage for stage in study.stages.all()}
    if key not in stages:
        raise InputError(f"{study.key} has no stage {quoted(key)}. {suggestion(key, stages)}")
    return stages[key]


def create_stage(
    study: Study,
    key: str,
    type_: str,
    source: Stage | None = None,
    instructions: str = "",
    settings: JSON | None = None,
) -> Stage:
    """A draft stage, with its type's defaults for all that is not given."""
    task_type = TASK_TYPES[type_](settings or {})
    with writing():
        stage = study.stages.create(
            key=key,
            type=type_,
            source=source,
            title=task_type.title,
            position=study.stages.count(),
            lease_minutes=task_type.lease_minutes,
        )
        stage.current_round = stage.rounds.create(per_item=task_type.per_item)
        stage.save(update_fields=["current_round"])
        declared = task_type.settings.model_dump(mode="json")
        set_protocol(stage, instructions or task_type.instructions, declared)
    return stage


def configure(stage: Stage, options: StageOptions, task_type: TaskType[Any, Any]) -> None:
    """An option left empty takes the type's default, and an empty code stays as it is."""
    values = {
        "title": options.title or task_type.title,
        "per_annotator": options.per_annotator,
        "fill": options.fill,
        "lease_minutes": options.lease_minutes or task_type.lease_minutes,
        "completion_code": options.completion_code or stage.completion_code,
        "exit_code": options.exit_code or stage.exit_code,
        "return_url": options.return_url,
    }
    settings = task_type.settings.model_dump(mode="json")
    with writing():
        Stage.objects.filter(pk=stage.pk).update(**values)
        stage.refresh_from_db()
        set_protocol(stage, options.instructions or task_type.instructions, settings)
        set_per_item(stage, options.per_item or task_type.per_item)


def set_protocol(stage: Stage, instructions: str, settings: JSON) -> None:
    """Makes a new version if anything differs. Leases and judgements keep the one they had."""
    current, instructions = stage.current_protocol, instructions.strip()
    if current and (current.instructions, current.settings) == (instructions, settings):
        return
    with writing():
        stage.current_protocol = stage.protocols.create(
            version=current.version + 1 if current else 1,
            instructions=instructions,
            settings=settings,
        )
        stage.save(update_fields=["current_protocol"])


def set_per_item(stage: Stage, per_item: int) -> None:
    """Places already held or filled stay so, even when fewer are now wanted."""
    with writing():
        before = Round.objects.select_for_update(no_key=True).get(pk=stage.round.pk).per_item
        if per_item != before:
            tasks = stage.round.tasks.filter(item__state=Item.State.ACTIVE)
            tasks.update(places=F("places") + per_item - before)
            stage.round.per_item = per_item
            stage.round.save(update_fields=["per_item"])


def set_state(stage: Stage, state: Stage.State) -> None:
    """Closing stops new claims. Whoever holds a task may finish it."""
    with writing():
        stage.state = state
        stage.save(update_fields=["state"])


def join_path(stage: Stage) -> str:
    return reverse("join", args=[stage.token])


def join_url(stage: Stage, origin: str = "") -> str:
    """The link to send out. The public address, where one is set, wins over `origin`."""
    return f"{site.PUBLIC_ORIGIN or origin}{join_path(stage)}"
