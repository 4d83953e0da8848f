"""Turns items into texts and embeddings for the classifier, and caches the embeddings."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from annotation.models import Item, Protocol, Stage, Vector
from annotation.stages.items import active_items
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import (
    DEFAULT_MODEL,
    SPELLING,
    Embedder,
    LanguageUnsupported,
    ModelUnavailable,
    load_embedder,
)
from manyvoices.text.strings import digest, fold
from methods.codebooks.classifier.model import Matrix
from methods.codebooks.tasks.codebook import CodebookTask
from projects.database.transactions import CHUNK, write_transaction

MOST_CHARACTERS = 5000
# The language is detected from at most this many items, spread evenly over the stage.
LANGUAGE_SAMPLE = 900


def find_embedder(
    stage: Stage, protocol: Protocol, feedback: ProgressReporter, use_model: bool
) -> Embedder:
    """Returns the model for the items' language. Raises LanguageUnsupported if it is missing.

    Spelling is used only when even the default model cannot be loaded, as with no network.
    """
    if not use_model:
        return SPELLING
    encoder = ItemEncoder(stage, protocol, SPELLING)
    numbers = active_items(stage).order_by("pk").values_list("pk", flat=True)
    sample = list(islice(numbers.iterator(), 0, None, numbers.count() // LANGUAGE_SAMPLE + 1))
    # A stage stays with the full model once it has its vectors, so that its runs can be compared.
    in_full = Vector.objects.filter(item__stage=stage, digest=encoder.digest_for(DEFAULT_MODEL))
    try:
        embedder = load_embedder(quantised=not in_full.exists())
        return embedder.for_texts(map(encoder.text, Item.objects.filter(pk__in=sample)))
    except LanguageUnsupported as error:
        raise LanguageUnsupported(f"The classifier cannot read these items. {error}") from error
    except ModelUnavailable as error:
        feedback.note(f"The classifier goes by spelling, not meaning. {error}")
        return SPELLING


class ItemEncoder:
    """Raises InputError for a stage that the classifier cannot work on."""

    def __init__(self, stage: Stage, protocol: Protocol, embedder: Embedder) -> None:
        task_type, column_kinds = stage.task_type_under(protocol), dict(stage.columns)
        if not isinstance(task_type, CodebookTask):
            raise InputError(f"the classifier needs a codebook, and {stage.key!r} has none.")
        if not task_type.book.offered:
            raise InputError(f"the classifier needs codes, and {stage.key!r} has none yet.")
        self.stage, self.task_type, self.embedder = stage, task_type, embedder
        self.columns = [x for x in task_type.columns if column_kinds.get(x) == "text"]
        if not self.columns:
            raise InputError(f"the classifier reads only text, and {stage.key!r} shows none.")
        self._digest = self.digest_for(embedder.name)

    def digest_for(self, model: str) -> str:
        """What the vectors that this model makes of these columns are stored under."""
        return digest([model, self.columns])[:16]

    def text(self, item: Item) -> str:
        return normalised_text(" ".join(item.fields.get(column, "") for column in self.columns))

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Rounds to half precision, as stored vectors are, so that the cache changes no result."""
        read = list(map(fold, texts)) if self.embedder is SPELLING else texts
        chunks = (read[start : start + CHUNK] for start in range(0, len(read), CHUNK))
        return np.vstack([self.embedder(some).astype("<f2") for some in chunks])

    def vectors(self, items: Sequence[Item]) -> Matrix:
        """Returns the embeddings of one chunk of items, and stores those that are new."""
        if self.embedder is SPELLING:
            return self.embed(list(map(self.text, items)))
        stored = Vector.objects.filter(item__in=items, digest=self._digest)
        found = dict(stored.values_list("item", "data"))
        if missing := [item for item in items if item.pk not in found]:
            rows = zip(missing, self.embed(list(map(self.text, missing))), strict=True)
            new = {item.pk: vector.tobytes() for item, vector in rows}
            with write_transaction():
                Vector.objects.bulk_create(
                    [Vector(item_id=pk, digest=self._digest, data=x) for pk, x in new.items()],
                    update_conflicts=True,
                    update_fields=["digest", "data"],
                    unique_fields=["item"],
                )
            found |= new
        return np.array([np.frombuffer(found[item.pk], "<f2") for item in items])

    def read(
        self, numbers: Sequence[int], feedback: ProgressReporter
    ) -> tuple[list[str], list[Matrix]]:
        """Returns the texts and the chunks of vectors of these items. `numbers` must ascend."""
        texts: list[str] = []
        vectors = []
        for start in range(0, len(numbers), CHUNK):
            feedback.progress("Reading items", start, len(numbers))
            items = list(Item.objects.filter(pk__in=numbers[start : start + CHUNK]).order_by("pk"))
            texts += map(self.text, items)
            vectors.append(self.vectors(items))
        return texts, vectors


def normalised_text(text: str) -> str:
    return " ".join(text.split())[:MOST_CHARACTERS]
