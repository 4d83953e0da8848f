"""Trains the classifier on a stage's judgements and codebook, and serialises it."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotation.models import Judgement, Review
from annotation.stages import sampling
from annotation.stages.final_answers import final_answers
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.codebooks.codes import CodeReading
from methods.codebooks.classifier.model import Classifier, Matrix, checksums_of
from methods.codebooks.classifier.vectors import ItemEncoder, normalised_text
from methods.codebooks.tasks.codebook import CodebookTask
from projects.database.transactions import read_transaction
from projects.models import Annotator

# Beyond this many answered items, it learns from a random sample of them.
MOST_ITEMS = 10_000
EXAMPLE_LENGTH = 160


@dataclass(frozen=True)
class TrainedClassifier:
    classifier: Classifier
    # The examples that can be shown to coders: shortened texts, checksums, vectors and codes.
    texts: NDArray[np.str_]
    checksums: NDArray[np.int64]
    vectors: Matrix
    positive: NDArray[np.bool_]

    def similar(self, text: str, vector: Matrix, codes: Sequence[int]) -> dict[int, str]:
        """Returns the most similar other example of each of these codes that has one."""
        others, similarity = self.checksums != checksums_of([text]), self.vectors @ vector
        rows = {code: np.flatnonzero(self.positive[:, code] & others) for code in codes}
        return {
            code: str(self.texts[x[similarity[x].argmax()]]) for code, x in rows.items() if x.size
        }

    def to_bytes(self) -> bytes:
        examples = (self.texts, self.checksums, self.vectors.astype(np.float16), self.positive)
        file = io.BytesIO()
        np.savez_compressed(file, self.classifier.weights, self.classifier.checksums, *examples)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        weights, answered, texts, checksums, vectors, positive = np.load(io.BytesIO(data)).values()
        classifier = Classifier(weights, answered)
        return cls(classifier, texts, checksums, vectors.astype(np.float32), positive)


def train(encoder: ItemEncoder, feedback: ProgressReporter) -> tuple[TrainedClassifier, int]:
    """Returns the classifier and the number of items that it learnt from."""
    book = encoder.task_type.book
    with read_transaction():
        items = sorted(sampling.random_sample({item for item, _ in _answers(encoder)}, MOST_ITEMS))
        answers: dict[int, list[CodeReading]] = {item: [] for item in items}
        for item, answer in _answers(encoder):
            answers.get(item, []).append(answer)
        worked = _worked_examples(encoder)
    codes = [book.codes[key] for key in book.offered]
    examples = [(x, code.key) for code in codes for x in code.examples]
    descriptions = [
        (x, c.key) for c in codes for x in (book.name(c.key), c.definition, c.use_when) if x
    ]
    written = [
        *worked,
        *((normalised_text(x), book.read([key])) for x, key in [*examples, *descriptions]),
    ]

    texts, chunks = encoder.read(items, feedback)
    feedback.progress("Training the classifier", 0, 1)
    texts += [text for text, _ in written]
    vectors = np.vstack([*chunks, encoder.embed(texts[len(items) :])], dtype=np.float32)
    readings = [*answers.values(), *([x] for _, x in written)]
    column = {key: number for number, key in enumerate(book.offered)}
    shares = np.array([_shares(each, column) for each in readings])
    classifier = Classifier.train(vectors, shares, texts[: len(items) + len(worked)])

    shown = np.flatnonzero((shares[: -len(descriptions)] >= 0.5).any(axis=1))
    full_texts = [texts[row] for row in shown]
    short = np.array(
        [x if len(x) <= EXAMPLE_LENGTH else x[: EXAMPLE_LENGTH - 1] + "…" for x in full_texts], str
    )
    trained = TrainedClassifier(
        classifier, short, checksums_of(full_texts), vectors[shown], shares[shown] >= 0.5
    )
    return trained, len(items)


def _answers(encoder: ItemEncoder) -> Iterator[tuple[int, CodeReading]]:
    """Yields each item's number with an answer to it. Models and sealed items are left out."""
    stage, book = encoder.stage, encoder.task_type.book

    @cache
    def read(protocol: int, *codes: str) -> CodeReading:
        return book.read(codes, unoffered(protocol))

    @cache
    def unoffered(protocol: int) -> frozenset[str]:
        earlier = stage.task_type_under(stage.protocols.get(pk=protocol))
        assert isinstance(earlier, CodebookTask)
        return book.unoffered_by(earlier.book)

    items, final = sampling.unsealed_items(stage), final_answers(stage)
    judgements = stage.round.judgements.filter(
        item__in=items, status=Judgement.Status.COUNTED, repeat=0
    ).exclude(annotator__kind=Annotator.Kind.MODEL)
    rows = judgements.order_by("pk").values_list("item", "protocol", "answer")
    for item, protocol, answer in rows.iterator():
        if item not in final:
            yield item, read(protocol, *answer["codes"])

    experts = [(item, x.protocol_id, x.answer or {}) for item, x in final.items()]
    reviews = Review.objects.filter(run__stage=stage).order_by("pk")
    for protocol, verdicts in reviews.values_list("run__protocol", "verdicts"):
        experts += [(int(item), protocol, answer) for item, answer in (verdicts or {}).items()]
    for item, protocol, answer in experts:
        if items.filter(pk=item).exists():
            yield item, read(protocol, *answer["codes"])


def _worked_examples(encoder: ItemEncoder) -> list[tuple[str, CodeReading]]:
    """Leaves out any worked example whose item has been sealed since."""
    worked = {
        normalised_text(x.text): encoder.task_type.book.read(x.codes)
        for x in encoder.task_type.worked
    }
    for item in sampling.sealed_items(encoder.stage).iterator() if worked else ():
        worked.pop(encoder.text(item), None)
    return list(worked.items())


def _shares(answers: Sequence[CodeReading], column: dict[str, int]) -> Matrix:
    """Returns each code's share among the coders who could give it, or NaN if none could."""
    given, able = np.zeros(len(column)), np.full(len(column), len(answers))
    for answer in answers:
        given[[column[key] for key in answer.present]] += 1
        able[[column[key] for key in (answer.undecided | answer.unoffered) - answer.present]] -= 1
    return np.where(able, given / np.maximum(able, 1), np.nan).astype(np.float32)
