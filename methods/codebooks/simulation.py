"""Takes a codebook stage through its method, with simulated coders and no download.

Each step can tell from the database whether it has been done, so that a simulation can resume.
"""

from collections.abc import Callable, Sequence
from random import Random

from annotation.model_annotators import runs
from annotation.model_annotators.run_job import execute_run
from annotation.models import Pick, Run, Stage
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import SPELLING
from methods.codebooks import development
from methods.codebooks.classifier.active_learning import ask_informative
from methods.codebooks.classifier.vectors import ItemEncoder
from projects import audit

INFORMATIVE_ITEMS = 40
ROUNDS, ROUND_ITEMS = 3, 5


def simulate(stage: Stage, fill: Callable[[], None], feedback: ProgressReporter) -> None:
    """`fill` has the coders do all that people are asked for."""
    try:
        ItemEncoder(stage, stage.protocol, SPELLING)
    except InputError as error:
        feedback.note(f"Only coders are simulated, as {error}")
        fill()
        return
    if not stage.picks.filter(why=Pick.Why.INFORMATIVE).exists():
        fill()
        _develop(stage, feedback)
        if stage.resting:
            ask_informative(stage, INFORMATIVE_ITEMS, feedback, use_model=False)
    _classify(stage, Run.Scope.WAITING, feedback)
    fill()
    _classify(stage, Run.Scope.ALL, feedback)


def _develop(stage: Stage, feedback: ProgressReporter) -> None:
    """A simulated expert corrects the classifier, and writes no guideline."""

    def order(scope: str, items: Sequence[int]) -> runs.RunOptions:
        return runs.RunOptions(scope=scope, items=items, settings={"embeddings": SPELLING.name})

    def catch_up() -> None:
        for run in stage.runs.filter(state=Run.State.RUNNING, settings__embeddings=SPELLING.name):
            execute_run(run, feedback)

    while (review := development.open_review(stage)) or (
        len(development.reviews(stage)) < ROUNDS and stage.resting >= ROUNDS * ROUND_ITEMS
    ):
        if review is None:
            development.begin(stage, order, ROUND_ITEMS, queue=False)
            continue
        catch_up()
        task_type, verdicts = stage.task_type, {}
        for item, _ in development.labels(review):
            said = task_type.simulate(item.record, {}, stage.simulation, Random(item.key))
            verdicts[item.pk] = development.ExpertVerdict(said["codes"])
        with audit.set_actor(lambda: "a simulated expert"):
            development.finish(stage, review, stage.protocol.version, verdicts)
    catch_up()


def _classify(stage: Stage, scope: str, feedback: ProgressReporter) -> None:
    order = runs.RunOptions(scope=scope, settings={"embeddings": SPELLING.name}, suggests=True)
    # A run from before the coders began, which a lead may have tried, is not this step's.
    began = stage.round.judgements.order_by("pk").values_list("created", flat=True).first()
    alike = stage.runs.filter(scope=scope, settings__embeddings=SPELLING.name)
    if run := began and alike.filter(created__gte=began).last():
        runs.reopen(run)
        execute_run(run, feedback)
    elif runs.items_for(stage, order).exists():
        execute_run(runs.create(stage, order), feedback)
