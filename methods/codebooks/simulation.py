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
    """Calling `fill` has the simulated coders do all the work that is waiting."""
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

    def run_options(scope: str, items: Sequence[int]) -> runs.RunOptions:
        return runs.RunOptions(scope=scope, items=items, settings={"embeddings": SPELLING.name})

    def catch_up() -> None:
        for run in stage.runs.filter(state=Run.State.RUNNING, settings__embeddings=SPELLING.name):
            execute_run(run, feedback)

    while (review := development.open_review(stage)) or (
        len(development.reviews(stage)) < ROUNDS and stage.resting >= ROUNDS * ROUND_ITEMS
    ):
        if review is None:
            development.begin(stage, run_options, ROUND_ITEMS, queue=False)
            continue
        catch_up()
        task_type, verdicts = stage.task_type, {}
        for item, _ in development.labels(review):
            answer = task_type.simulate(item.record, {}, stage.simulation, Random(item.key))
            verdicts[item.pk] = development.ExpertVerdict(answer["codes"])
        with audit.set_actor(lambda: "a simulated expert"):
            development.finish(stage, review, stage.protocol.version, verdicts)
    catch_up()


def _classify(stage: Stage, scope: str, feedback: ProgressReporter) -> None:
    options = runs.RunOptions(scope=scope, settings={"embeddings": SPELLING.name}, suggests=True)
    # A lead may have tried a run before coding began. That one does not count as this step.
    began = stage.round.judgements.order_by("pk").values_list("created", flat=True).first()
    similar_runs = stage.runs.filter(scope=scope, settings__embeddings=SPELLING.name)
    if run := began and similar_runs.filter(created__gte=began).last():
        runs.reopen(run)
        execute_run(run, feedback)
    elif runs.items_for(stage, options).exists():
        execute_run(runs.create(stage, options), feedback)
