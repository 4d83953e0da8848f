"""Writes an import of pyramids. If it is interrupted, importing the files again completes it."""

from dataclasses import dataclass

from django.db.models import F

from annotation.importers.annotators import enrol, save_annotators
from annotation.importers.form_stages import free_stage_key
from annotation.models import Item, Judgement, Ruling, Stage, Task
from annotation.stages import lifecycle
from annotation.stages.items import ItemChanges, active_items, begun_items, change_items
from manyvoices.progress import ProgressReporter
from manyvoices.records import ItemRecord
from manyvoices.text.strings import digest
from methods.pyramids.importers.corpus import Corpus
from methods.pyramids.importers.judgements import PlannedJudgements
from methods.pyramids.tasks.base import asked_units, is_asked
from projects.database.transactions import write_transaction
from projects.models import Study
from projects.studies import create_study

DEFAULT_STAGE_KEYS = {"pyramid": "pyramids", "marking": "marks", "presence": "lite"}


@dataclass(frozen=True)
class ImportPlan:
    """All that the files change in a study, worked out and checked before anything is written."""

    stage_key: str | None
    # The stages that exist already, by their type.
    stages: dict[str, Stage]
    corpus: Corpus
    markings: PlannedJudgements
    votes: PlannedJudgements


def save_plan(plan: ImportPlan, study_key: str, feedback: ProgressReporter) -> None:
    stages = dict(plan.stages)
    with write_transaction():
        study = Study.objects.filter(key=study_key).first() or create_study(study_key, study_key)
        for type_, default_key in DEFAULT_STAGE_KEYS.items():
            if type_ not in stages:
                wanted = (plan.stage_key if type_ == "pyramid" else None) or default_key
                key = free_stage_key(study, wanted)
                stages[type_] = lifecycle.create_stage(study, key, type_, stages.get("pyramid"))
    _save_corpus(stages["pyramid"], plan.corpus, feedback)
    _save_judgements(stages["marking"], plan.markings, feedback)
    _save_judgements(stages["presence"], plan.votes, feedback)


def _save_corpus(stage: Stage, corpus: Corpus, feedback: ProgressReporter) -> None:
    for key, before in corpus.before.items():
        if corpus.references[key] != before:
            _add_references(active_items(stage).get(key=key), corpus.references[key])
    new = [
        ItemRecord(key, {"references": references})
        for key, references in corpus.references.items()
        if key not in corpus.before
    ]
    change_items(stage, ItemChanges(new), feedback, corpus.built)
    with write_transaction():
        for name in (x for x in corpus.systems if x in corpus.changed_systems):
            outputs = corpus.systems[name]
            values = {"outputs": outputs, "item_count": len(outputs), "digest": digest(outputs)}
            stage.systems.update_or_create(name=name, defaults=values)
    # If only references came, the stage stays a draft so that people can build the pyramids.
    if corpus.built or (new and not any(corpus.references.values())):
        _close(stage)


def _add_references(old: Item, references: list[str]) -> None:
    """Items never change, so a new one with the references takes over the tasks and judgements."""
    with write_transaction():
        Item.objects.filter(pk=old.pk).update(state=Item.State.REPLACED)
        new = old.stage.items.create(
            key=old.key, fields={"references": references}, private={}, state=Item.State.ACTIVE
        )
        old.tasks.update(item=new, places=F("places") + Task.UNASKED)
        for model in (Judgement, Ruling):
            model.objects.filter(item=old).update(item=new)


def _save_judgements(stage: Stage, planned: PlannedJudgements, feedback: ProgressReporter) -> None:
    """Also removes the items that nobody has begun, if the files answer all that they ask."""
    if not planned.judgements:
        return
    states = dict(stage.items.filter(state=Item.State.WITHDRAWN).values_list("key", "state"))
    states |= dict(active_items(stage).values_list("key", "state"))
    judgements = [x for x in planned.judgements if states.get(x.item) != Item.State.WITHDRAWN]
    answered = asked_units(planned.items.values())
    redundant = [
        x.pk
        for x in active_items(stage).exclude(pk__in=begun_items(stage)).iterator()
        if x.key not in planned.items
        and all(is_asked(answered, *y) for y in asked_units([x.record]))
    ]
    save_annotators(stage.study, "", planned.people)
    new = [item for key, item in planned.items.items() if key not in states]
    change_items(stage, ItemChanges(new, redundant), feedback, judgements, complete=True)
    enrol(stage, planned.people.values())
    _close(stage)


def _close(stage: Stage) -> None:
    if stage.state == Stage.State.DRAFT:
        lifecycle.set_state(stage, Stage.State.CLOSED)
