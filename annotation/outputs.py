"""Adds systems' outputs to a study."""

from annotation.items import active_items
from annotation.models import Stage
from annotation.records import JSON
from annotation.snapshots import read_stage
from annotation.stages import find_stage
from projects.errors import InputError, listed, quoted
from projects.feedback import Feedback
from projects.files.source import Source
from projects.models import Study
from projects.studies import changing
from projects.text import counted, digest, storable
from projects.transactions import writing


def add_outputs(
    study: Study,
    source: Source,
    feedback: Feedback,
    system: str | None = None,
    stage_key: str | None = None,
    replace: bool = False,
) -> list[str]:
    """Returns the systems' names. Adding the same outputs again changes nothing."""
    with changing(study.key):
        stage = find_stage(study, stage_key).root if stage_key else _only_stage(study)
        systems = stage.task_type.read_outputs(source, system and system.strip())
        keys = list(active_items(stage).values_list("key", flat=True))
        stored = dict(stage.systems.values_list("name", "digest"))
        for name, outputs in systems.items():
            known = _known(outputs, set(keys))
            if not known:
                raise source.error(
                    f"none of the ids of {quoted(name)} ({listed(outputs, 3)}) is an item of "
                    f"{study.key} ({listed(keys, 3)})."
                )
            try:
                check_system(stage, name, known)
            except InputError as error:
                raise source.error(str(error)) from None
            if not replace and stored.get(name, digest(known)) != digest(known):
                raise source.error(
                    f"{quoted(name)} already has other outputs. Give these another system name, "
                    "or choose to replace them (--replace)."
                )
        save_systems(stage, systems, feedback)
    return list(systems)


def check_system(stage: Stage | None, name: str, outputs: JSON) -> None:
    if len(name) > 200 or not storable(name):
        raise InputError(f"{quoted(name)} cannot name a system: use up to 200 characters of text.")
    for follower in stage.followers.all() if stage else ():
        follower.task_type.check_outputs(read_stage(follower), name, outputs)


def save_systems(stage: Stage, systems: dict[str, JSON], feedback: Feedback) -> None:
    """Keeps each system's outputs for the items that the stage has."""
    keys = set(active_items(stage).values_list("key", flat=True)) if systems else set()
    known = {name: _known(outputs, keys) for name, outputs in systems.items()}
    with writing():
        for name, outputs in known.items():
            if unknown := [key for key in systems[name] if key not in keys]:
                feedback.note(
                    f"{name}: outputs for {counted(len(unknown), 'id')} that the study does not "
                    f"have are left out: {listed(unknown, 5)}."
                )
            if outputs:
                values = {"outputs": outputs, "item_count": len(outputs), "digest": digest(outputs)}
                stage.systems.update_or_create(name=name, defaults=values)
            else:
                stage.systems.filter(name=name).delete()


def _known(outputs: JSON, keys: set[str]) -> JSON:
    return {key: output for key, output in outputs.items() if key in keys}


def _only_stage(study: Study) -> Stage:
    stages = [stage for stage in study.stages.all() if stage.task_type.takes_outputs]
    if not stages:
        raise InputError(f"{study.key} has no stage that takes outputs.")
    if len(stages) > 1:
        choices = listed(stage.key for stage in stages)
        raise InputError(f"say with --stage which stage the outputs are for: {choices}.")
    return stages[0]
