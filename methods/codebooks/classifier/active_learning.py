"""Asks people for the items that would teach the classifier most."""

from datetime import datetime

import numpy as np

from annotation.model_annotators import runs
from annotation.models import Pick, Run, Stage
from annotation.stages import lifecycle, sampling
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from methods.codebooks.classifier.model import informative_rows
from methods.codebooks.classifier.training import train
from methods.codebooks.classifier.vectors import ItemEncoder, find_embedder
from projects.database.transactions import write_transaction

# How many unasked items are considered, and how many may be picked from them at once.
POOL_SIZE, MOST_PICKS = 5000, 1000


def ask_informative(
    stage: Stage, number: int, feedback: ProgressReporter, use_model: bool = True
) -> int:
    """Returns the number of items that were added to people's work."""
    if not 1 <= number <= MOST_PICKS:
        raise InputError(f"the classifier picks from 1 to {MOST_PICKS:,} items at a time.")
    encoder = ItemEncoder(
        stage, stage.protocol, find_embedder(stage, stage.protocol, feedback, use_model)
    )
    unasked = sampling.resting_items(stage).values_list("pk", flat=True)
    if not (pool := sorted(sampling.random_sample(unasked.iterator(), POOL_SIZE))):
        raise InputError("people are already asked for every item.")
    trained, _ = train(encoder, feedback)
    texts, chunks = encoder.read(pool, feedback)
    vectors = np.vstack(chunks, dtype=np.float32)
    probabilities = trained.classifier.predict(vectors, texts, encoder.task_type.settings.multiple)
    picked = [pool[row] for row in informative_rows(vectors, probabilities, number)]
    return sampling.ask_for(stage, picked, Pick.Why.INFORMATIVE)


def suggest_once(stage: Stage, since: datetime) -> None:
    """Starts a run that suggests codes for the waiting items, unless one began after `since`."""
    options = runs.RunOptions(scope=Run.Scope.WAITING, suggests=True)
    with write_transaction():
        lifecycle.lock(stage)
        same = stage.runs.filter(server="", scope=options.scope, suggests=True, created__gte=since)
        if not same.exists() and runs.items_for(stage, options).exists():
            runs.start(stage, options)
