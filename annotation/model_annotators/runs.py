"""Starts, stops and resumes a model's run, and stores its labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.db.models import Max, QuerySet

from annotation.model_annotators.requests import brief_for
from annotation.models import Item, Judgement, Round, Run, Stage
from annotation.stages import lifecycle, sampling
from annotation.stages.items import active_items
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.registry import Registry
from manyvoices.text.strings import canonical, counted
from projects import audit
from projects.database import raw_sql
from projects.database.transactions import CHUNK, write_transaction
from projects.jobs.queue import enqueue
from projects.models import Annotator, Job, ModelServer

CLASSIFIER = "classifier"
# Labels a run's items with no server, and returns whether it has dealt with them all.
Classifier = Callable[[Run, ProgressReporter], bool]
CLASSIFIERS: Registry[Classifier] = Registry(lambda method: method.classifiers, core={})
Scope, State, Status = Run.Scope, Run.State, Judgement.Status


@dataclass(frozen=True)
class RunOptions:
    """What a lead asks of a model. With no server, it is the built-in classifier."""

    model: str = CLASSIFIER
    server: ModelServer | None = None
    scope: str = Scope.ALL
    # The items' primary keys, if the scope is `chosen`.
    items: Sequence[int] = ()
    samples: int = 1
    settings: JSON = field(default_factory=dict)
    suggests: bool = False
    cap: int = 0


def items_for(stage: Stage, options: RunOptions) -> QuerySet[Item]:
    if options.scope == Scope.SEALED:
        return sampling.sealed_items(stage)
    if options.scope == Scope.WAITING:
        waiting = stage.round.tasks.filter(places__gt=0).values("item")
        return sampling.unsealed_items(stage).filter(pk__in=waiting)
    items = active_items(stage)
    return items.filter(pk__in=options.items) if options.scope == Scope.CHOSEN else items


def create(stage: Stage, options: RunOptions) -> Run:
    """Creates a run, without queuing it."""
    with write_transaction():
        lifecycle.lock(stage)
        items = items_for(stage, options)
        if not (count := items.count()):
            raise InputError(f"there is nothing to label in “{Scope(options.scope).label}”.")
        number = Run.objects.filter(stage__study=stage.study_id).count() + 1
        # A cloned study has systems that are named after its original's runs.
        taken = {*stage.systems.values_list("name", flat=True)}
        people = stage.study.annotators
        while (name := _name(options, number)) in taken or people.filter(pseudonym=name).exists():
            number += 1
        run = stage.runs.create(
            round=stage.rounds.create(purpose=Round.Purpose.MODEL, per_item=options.samples),
            annotator=stage.study.annotators.create(pseudonym=name, kind=Annotator.Kind.MODEL),
            protocol=stage.protocol,
            model=options.model,
            server=options.server.name if options.server else "",
            address=options.server.url if options.server else "",
            settings=options.settings,
            scope=options.scope,
            items=None if options.scope == Scope.ALL else list(items.values_list("pk", flat=True)),
            last_item=items.aggregate(last=Max("pk"))["last"],
            item_count=count,
            suggests=options.suggests,
            cap=options.cap,
            brief=brief_for(stage, stage.protocol) if options.server else {},
            actor=audit.actor(),
        )
        where = f", sent to {run.address}" if run.server else ""
        audit.record(stage.study_id, f"Started {name} on {counted(count, 'item')}{where}.")
    return run


def _name(options: RunOptions, number: int) -> str:
    return f"{options.model.rpartition('/')[2][:45]} (run {number})"


def queue(run: Run) -> Job:
    title = f"Labelling with {run.annotator.pseudonym}"
    return enqueue(run.stage.study, "run", title, run=run.pk)


def start(stage: Stage, options: RunOptions) -> Run:
    with write_transaction():
        queue(run := create(stage, options))
    return run


def stop(run: Run, note: str) -> None:
    """Marks the run as stopped. Its job then saves the replies that are under way, and ends."""
    with write_transaction():
        Run.objects.filter(pk=run.pk, state=State.RUNNING).update(state=State.STOPPED, note=note)


def reopen(run: Run, cap: int | None = None) -> None:
    with write_transaction():
        undone = Run.objects.filter(pk=run.pk).exclude(state=State.DONE)
        undone.update(state=State.RUNNING, note="", cap=run.cap if cap is None else cap)
    run.refresh_from_db()


def resume(run: Run, cap: int | None = None) -> None:
    with write_transaction():
        reopen(run, cap)
        if run.state == State.RUNNING:
            queue(run)


def resumable_run(stage: Stage, options: RunOptions) -> Run | None:
    """The latest run with these options under the current protocol, unless it is done."""
    alike = stage.runs.filter(
        protocol=stage.protocol,
        model=options.model,
        server=options.server.name if options.server else "",
        address=options.server.url if options.server else "",
        scope=options.scope,
        round__per_item=options.samples,
        suggests=options.suggests,
    )
    # The classifier adds figures to a run's settings, so the run's may hold more.
    same = (x for x in alike.order_by("-pk") if x.settings | options.settings == x.settings)
    return run if (run := next(same, None)) and run.state != State.DONE else None


def is_running(run: Run) -> bool:
    """An archived or deleted study's runs stop too."""
    live = Run.objects.filter(state=State.RUNNING, stage__study__state="active")
    return live.filter(pk=run.pk).exists()


def set_suggesting(run: Run, suggests: bool) -> None:
    with write_transaction():
        Run.objects.filter(pk=run.pk).update(suggests=suggests)
        verb = "Began" if suggests else "Stopped"
        audit.record(run.stage.study_id, f"{verb} showing the labels of {run.annotator.pseudonym}.")


def batch_after(run: Run, after: int, size: int = CHUNK) -> list[Item]:
    """The run's next active items after this primary key. It is empty only at the end."""
    items = active_items(run.stage).filter(pk__gt=after, pk__lte=run.last_item)
    if run.items is None:
        return list(items[:size])
    later = [pk for pk in run.items if pk > after]
    chunks = (later[at : at + size] for at in range(0, len(later), size))
    return next(filter(None, (list(items.filter(pk__in=some)) for some in chunks)), [])


def store_labels(run: Run, labels: Sequence[tuple[int, int, JSON]]) -> None:
    """A label is an item's primary key, how many labels the run gave it before, and an answer."""
    columns = "item_id, repeat, answer, round_id, protocol_id, annotator_id, status, created"
    same = (run.round_id, run.protocol_id, run.annotator_id, "counted", raw_sql.timestamp())
    with write_transaction():
        rows = [(item, repeat, canonical(answer), *same) for item, repeat, answer in labels]
        raw_sql.insert("annotation_judgement", columns, rows)


def finish(run: Run) -> None:
    _supersede(run, run.stage.runs.all())
    with write_transaction():
        Run.objects.filter(pk=run.pk).update(state=State.DONE, note="")


def corpus_runs(stage: Stage) -> QuerySet[Run]:
    """The finished runs over every item, from which prevalence can be estimated."""
    return stage.runs.filter(scope=Scope.ALL, state=State.DONE).defer("trained", "brief")


def use_for_prevalence(stage: Stage, run: Run | None) -> None:
    """Chooses the run that prevalence is estimated from. The caller holds the study's lock.

    None stands for the latest. A chosen run's labels count even if the same model has run again.
    """
    if run is not None:
        if not corpus_runs(stage).filter(pk=run.pk).exists():
            raise InputError("prevalence needs a finished run over every item.")
        if run.lacks(sampling.sealed_items(stage).values_list("pk", flat=True)):
            raise InputError(
                "items were added after that run. Have the model label them all again."
            )
        _set_status(run.round.judgements.filter(status=Status.SUPERSEDED), Status.COUNTED)
    with write_transaction():
        lifecycle.lock(stage)
        before = list(stage.runs.filter(for_prevalence=True).values_list("pk", flat=True))
        stage.runs.update(for_prevalence=False)
        if run is not None:
            stage.runs.filter(pk=run.pk).update(for_prevalence=True)
        name = run.annotator.pseudonym if run else "the latest run"
        audit.record(stage.study_id, f"Chose {name} for prevalence in {stage.key!r}.")
    for each in corpus_runs(stage):
        _supersede(each, stage.runs.filter(pk__in=before))


def _supersede(run: Run, among: QuerySet[Run]) -> None:
    """A run over every item supersedes the same model's earlier labels.

    Labels of sealed items stay, because they score the earlier runs. So do the labels of a run that
    was chosen for prevalence.
    """
    if run.scope != Scope.ALL:
        return
    same = among.filter(pk__lt=run.pk, model=run.model, server=run.server)
    earlier = same.exclude(state=State.RUNNING).exclude(scope=Scope.CHOSEN)
    earlier = earlier.filter(for_prevalence=False)
    earlier = earlier if run.suggests else earlier.filter(suggests=False)
    old = Judgement.objects.filter(round__in=earlier.values("round"), status=Status.COUNTED)
    _set_status(old.exclude(item__pick__why="sealed"), Status.SUPERSEDED)


def _set_status(labels: QuerySet[Judgement], status: str) -> None:
    """Uses short transactions, so that annotators do not wait. `labels` must exclude the status."""
    while some := list(labels.values_list("pk", flat=True)[:2000]):
        with write_transaction():
            Judgement.objects.filter(pk__in=some).update(status=status)
