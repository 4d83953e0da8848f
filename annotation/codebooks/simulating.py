"""Takes a codebook stage through its method, with simulated coders and no download.

Each step can tell from the database whether it has been done, so that a simulation can resume.
"""

from collections.abc import Callable

from annotation.assistants import runs
from annotation.assistants.choosing import ask_informative
from annotation.assistants.vectors import Reader
from annotation.assistants.working import work
from annotation.embeddings import SPELLING
from annotation.models import Pick, Run, Stage
from projects.errors import InputError
from projects.feedback import Feedback

INFORMATIVE_ITEMS = 40


def simulate(stage: Stage, fill: Callable[[], None], feedback: Feedback) -> None:
    """`fill` has the coders do all that people are asked for."""
    try:
        Reader(stage, stage.protocol, SPELLING)
    except InputError as error:
        feedback.note(f"Only coders are simulated, as {error}")
        fill()
        return
    if not stage.picks.filter(why=Pick.Why.INFORMATIVE).exists():
        fill()
        if stage.resting:
            ask_informative(stage, INFORMATIVE_ITEMS, feedback, use_model=False)
    _classify(stage, Run.Scope.WAITING, feedback)
    fill()
    _classify(stage, Run.Scope.ALL, feedback)


def _classify(stage: Stage, scope: str, feedback: Feedback) -> None:
    order = runs.Order(scope=scope, settings={"embeddings": SPELLING.name}, suggests=True)
    # A run from before the coders began, which a lead may have tried, is not this step's.
    began = stage.round.judgements.order_by("pk").values_list("created", flat=True).first()
    alike = stage.runs.filter(scope=scope, settings__embeddings=SPELLING.name)
    if run := began and alike.filter(created__gte=began).last():
        runs.reopen(run)
        work(run, feedback)
    elif runs.items_for(stage, order).exists():
        work(runs.create(stage, order), feedback)
