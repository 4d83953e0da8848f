"""A run of the built-in classifier."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import Count, Max

from annotation.model_annotators import runs
from annotation.models import Item, Run
from annotation.stages import sampling
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.embeddings import MULTILINGUAL_MODEL, QUANTISED_MODEL, SPELLING, load_embedder
from methods.codebooks.classifier.model import predicted_codes
from methods.codebooks.classifier.training import TrainedClassifier, train
from methods.codebooks.classifier.vectors import ItemEncoder, find_embedder
from projects.database.transactions import write_transaction


def label(run: Run, feedback: ProgressReporter) -> bool:
    """Labels the run's items. Returns False if the run was stopped before the end."""
    encoder = _resume(run) if run.trained else _begin(run, feedback)
    trained = TrainedClassifier.from_bytes(bytes(run.trained))
    after, done = run.round.judgements.aggregate(Max("item", default=0), Count("pk")).values()
    while items := runs.batch_after(run, after):
        if not runs.is_running(run):
            return False
        runs.store_labels(run, list(_labels(run, encoder, trained, items)))
        after, done = items[-1].pk, done + len(items)
        feedback.progress("Labelling", done, run.item_count)
        feedback.give_way()
    return True


def _begin(run: Run, feedback: ProgressReporter) -> ItemEncoder:
    use_model = run.settings.get("embeddings") != SPELLING.name
    embedder = find_embedder(run.stage, run.protocol, feedback, use_model)
    trained, items = train(encoder := ItemEncoder(run.stage, run.protocol, embedder), feedback)
    run.trained = trained.to_bytes()
    run.settings = run.settings | {"embeddings": embedder.name, "trained_on": items}
    if embedder.revision:
        run.settings["revision"] = embedder.settings["revision"]
    with write_transaction():
        run.save(update_fields=["trained", "settings"])
    return encoder


def _resume(run: Run) -> ItemEncoder:
    name = run.settings["embeddings"]
    quantised = name == QUANTISED_MODEL
    embedder = SPELLING if name == SPELLING.name else load_embedder(quantised=quantised)
    if embedder.by_default and name == MULTILINGUAL_MODEL:
        embedder = load_embedder(name)
    if embedder.name != name:
        raise InputError(
            f"this run began with the embedding model {name}, and cannot go on with "
            f"{embedder.name}. Start a new run."
        )
    return ItemEncoder(run.stage, run.protocol, embedder)


def _labels(
    run: Run, encoder: ItemEncoder, trained: TrainedClassifier, items: Sequence[Item]
) -> Iterator[tuple[int, int, JSON]]:
    """Items that no coder will see get only their codes, to keep a large corpus small on disk."""
    keys, multiple = list(encoder.task_type.book.offered), encoder.task_type.settings.multiple
    texts, vectors = list(map(encoder.text, items)), encoder.vectors(items).astype(np.float32)
    probabilities = trained.classifier.predict(vectors, texts, multiple)
    tasks = run.stage.round.tasks.filter(sampling.RESTING, item__in=items)
    unseen = set(tasks.values_list("item", flat=True) if run.scope == Run.Scope.ALL else ())
    for item, text, vector, row in zip(items, texts, vectors, probabilities, strict=True):
        codes = predicted_codes(row, multiple)
        answer: JSON = {"codes": [keys[code] for code in codes]}
        if item.pk not in unseen:
            similar = trained.similar(text, vector, codes)
            answer["probabilities"] = {keys[code]: round(float(row[code]), 3) for code in codes}
            answer["similar"] = {keys[code]: other for code, other in similar.items()}
        yield item.pk, 0, answer
