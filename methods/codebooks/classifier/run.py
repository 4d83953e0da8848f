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
from manyvoices.text.embeddings import MULTILINGUAL_MODEL, SPELLING, load_embedder
from methods.codebooks.classifier.model import predicted_codes
from methods.codebooks.classifier.training import TrainedClassifier, train
from methods.codebooks.classifier.vectors import ItemEncoder, find_embedder
from projects.database.transactions import write_transaction


def label(run: Run, feedback: ProgressReporter) -> bool:
    """Returns whether every item has been dealt with."""
    reader = _resume(run) if run.trained else _begin(run, feedback)
    trained = TrainedClassifier.from_bytes(bytes(run.trained))
    after, done = run.round.judgements.aggregate(Max("item", default=0), Count("pk")).values()
    while items := runs.batch_after(run, after):
        if not runs.is_running(run):
            return False
        runs.store_labels(run, list(_labels(run, reader, trained, items)))
        after, done = items[-1].pk, done + len(items)
        feedback.progress("Labelling", done, run.item_count)
        feedback.give_way()
    return True


def _begin(run: Run, feedback: ProgressReporter) -> ItemEncoder:
    use_model = run.settings.get("embeddings") != SPELLING.name
    embedder = find_embedder(run.stage, run.protocol, feedback, use_model)
    trained, items = train(reader := ItemEncoder(run.stage, run.protocol, embedder), feedback)
    run.trained = trained.to_bytes()
    run.settings = run.settings | {"embeddings": embedder.name, "trained_on": items}
    if embedder.revision:
        run.settings["revision"] = embedder.settings["revision"]
    with write_transaction():
        run.save(update_fields=["trained", "settings"])
    return reader


def _resume(run: Run) -> ItemEncoder:
    name = run.settings["embeddings"]
    embedder = SPELLING if name == SPELLING.name else load_embedder()
    if embedder.by_default and name == MULTILINGUAL_MODEL:
        embedder = load_embedder(name)
    if embedder.name != name:
        raise InputError(
            f"this run began with the embedding model {name}, and cannot go on with "
            f"{embedder.name}. Start a new run."
        )
    return ItemEncoder(run.stage, run.protocol, embedder)


def _labels(
    run: Run, reader: ItemEncoder, trained: TrainedClassifier, items: Sequence[Item]
) -> Iterator[tuple[int, int, JSON]]:
    """In a large corpus most items rest, and their labels are kept small."""
    keys, multiple = list(reader.task_type.book.offered), reader.task_type.settings.multiple
    texts, vectors = list(map(reader.text, items)), reader.vectors(items).astype(np.float32)
    chances = trained.classifier.predict(vectors, texts, multiple)
    tasks = run.stage.round.tasks.filter(sampling.RESTING, item__in=items)
    unseen = set(tasks.values_list("item", flat=True) if run.scope == Run.Scope.ALL else ())
    for item, text, vector, own in zip(items, texts, vectors, chances, strict=True):
        codes = predicted_codes(own, multiple)
        answer: JSON = {"codes": [keys[code] for code in codes]}
        if item.pk not in unseen:
            similar = trained.similar(text, vector, codes)
            answer["probabilities"] = {keys[code]: round(float(own[code]), 3) for code in codes}
            answer["similar"] = {keys[code]: other for code, other in similar.items()}
        yield item.pk, 0, answer
