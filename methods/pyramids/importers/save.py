"""Writes an import of pyramids. If it is interrupted, importing the files again completes it."""

from dataclasses import dataclass

from django.db.models import F

from annotation.importers.people import enrol, save_people
from annotation.models import Item, Judgement, Ruling, Stage, Task
from annotation.stages import lifecycle
from annotation.stages.items import ItemChanges, active_items, begun_items, change_items
from manyvoices.progress import ProgressReporter
from manyvoices.records import ItemRecord
from manyvoices.text.strings import digest
from methods.pyramids.importers.corpus import Corpus
from methods.pyramids.importers.judgements import PlannedJudgements
from methods.pyramids.tasks.candidates import asked_of, is_asked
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
                taken = set(study.stages.values_list("key", flat=True))
                keys = [wanted, *(f"{wanted}-{n + 2}" for n in range(len(taken)))]
                key = next(key for key in keys if key not in taken)
                stages[type_] = lifecycle.create_stage(study, key, type_, stages.get("pyramid"))
    _save_corpus(stages["pyramid"], plan.corpus, feedback)
    _save_judged(stages["marking"], plan.markings, feedback)
    _save_judged(stages["presence"], plan.votes, feedback)


def _save_corpus(stage: Stage, corpus: Corpus, feedback: ProgressReporter) -> None:
    for key, before in corpus.before.items():
        if corpus.references[key] != before:
            _fill_in(active_items(stage).get(key=key), corpus.references[key])
    new = [
        ItemRecord(key, {"references": references})
        for key, references in corpus.references.items()
        if key not in corpus.before
    ]
    change_items(stage, ItemChanges(new), feedback, corpus.built)
    with write_transaction():
        for name in (x for x in corpus.systems if x in corpus.changed_systems):
            own = corpus.systems[name]
            values = {"outputs": own, "item_count": len(own), "digest": digest(own)}
            stage.systems.update_or_create(name=name, defaults=values)
    # References alone stay a draft, for people to build pyramids from.
    if corpus.built or (new and not any(corpus.references.values())):
        _close(stage)


def _fill_in(bare: Item, references: list[str]) -> None:
    """An item never changes, so one with the references takes over its place and its lists."""
    with write_transaction():
        Item.objects.filter(pk=bare.pk).update(state=Item.State.REPLACED)
        full = bare.stage.items.create(
            key=bare.key, fields={"references": references}, private={}, state=Item.State.ACTIVE
        )
        bare.tasks.update(item=full, places=F("places") + Task.UNASKED)
        for model in (Judgement, Ruling):
            model.objects.filter(item=bare).update(item=full)


def _save_judged(stage: Stage, judged: PlannedJudgements, feedback: ProgressReporter) -> None:
    """Tasks that nobody has begun go, if the files answer all that they ask."""
    if not judged.judgements:
        return
    states = dict(stage.items.filter(state=Item.State.WITHDRAWN).values_list("key", "state"))
    states |= dict(active_items(stage).values_list("key", "state"))
    judgements = [x for x in judged.judgements if states.get(x.item) != Item.State.WITHDRAWN]
    answered = asked_of(judged.items.values())
    needless = [
        x.pk
        for x in active_items(stage).exclude(pk__in=begun_items(stage)).iterator()
        if x.key not in judged.items and all(is_asked(answered, *y) for y in asked_of([x.record]))
    ]
    save_people(stage.study, "", judged.people)
    new = [item for key, item in judged.items.items() if key not in states]
    change_items(stage, ItemChanges(new, needless), feedback, judgements, complete=True)
    enrol(stage, judged.people.values())
    _close(stage)


def _close(stage: Stage) -> None:
    if stage.state == Stage.State.DRAFT:
        lifecycle.set_state(stage, Stage.State.CLOSED)
