"""Writes a plan. The caller holds `studies.editing`. An interrupted write is ended by the next."""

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
from methods.pyramids.importers.plan import ImportPlan
from methods.pyramids.importers.stages import complete
from methods.pyramids.tasks.candidates import asked_of, is_asked
from projects.database.transactions import writing
from projects.models import Study
from projects.studies import create_study


def save_plan(plan: ImportPlan, key: str, feedback: ProgressReporter) -> None:
    with writing():
        study = Study.objects.filter(key=key).first() or create_study(key, key)
        chain = complete(study, plan.chain, plan.stage_key)
    _save_corpus(chain["pyramid"], plan.corpus, feedback)
    _save_judged(chain["marking"], plan.markings, feedback)
    _save_judged(chain["presence"], plan.votes, feedback)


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
    with writing():
        for name in (x for x in corpus.systems if x in corpus.changed_systems):
            own = corpus.systems[name]
            values = {"outputs": own, "item_count": len(own), "digest": digest(own)}
            stage.systems.update_or_create(name=name, defaults=values)
    # References alone stay a draft, for people to build pyramids from.
    if corpus.built or (new and not any(corpus.references.values())):
        _close(stage)


def _fill_in(bare: Item, references: list[str]) -> None:
    """An item never changes, so one with the references takes over its place and its lists."""
    with writing():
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
