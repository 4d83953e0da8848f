"""A record outside the database of what restoring an older backup must not undo.

It is a file in the home folder, with a line of JSON for each withdrawal, erasure, payment and
deleted study. A line names rows by their numbers and times, and holds no id, name or text.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from django.conf import settings
from django.db import transaction
from django.db.models import Min, QuerySet
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from annotation.models import Bonus, Exclusion, Payment
from manyvoices.text.strings import digest
from projects.database.disk import sync_file
from projects.database.locks import file_lock
from projects.models import Annotator, Event, Study

log = logging.getLogger(__name__)

# The audit log's line for an erasure that took the answers too, as every release has worded it.
_ANSWERS_ERASED = r"^Erased the identity of \S+, and \S+ judgements?\.$"


class _Entry(BaseModel, frozen=True):
    # This is the result of `study_tag`, and not the study's key.
    study: str


class Departure(_Entry, frozen=True):
    """Somebody has withdrawn, or has been erased, or both."""

    type: Literal["departure"] = "departure"
    annotator: int
    # Primary keys are reused after a restore, so the time of their first enrolment must match too.
    enrolled: datetime | None
    withdrawn: datetime | None
    wants_answers_removed: bool
    erased: bool
    answers_erased: bool


class PaidBonus(BaseModel, frozen=True):
    enrolment: int
    enrolled: datetime
    batch: str
    amount: Decimal
    currency: str
    top_up: bool


class SentPayment(_Entry, frozen=True):
    """A payment that was confirmed, as it stood when the line was written."""

    type: Literal["payment"] = "payment"
    number: int
    stage: int
    link: int | None
    kind: str
    state: str
    count: int
    amount: Decimal
    fees: Decimal | None
    currency: str
    created: datetime
    bonuses: tuple[PaidBonus, ...]


class Deletion(_Entry, frozen=True):
    """A study was deleted. With `undone`, it was deliberately restored after that."""

    type: Literal["deletion"] = "deletion"
    undone: bool = False


Entry = Departure | SentPayment | Deletion
_LINE: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="type")])


def path() -> Path:
    return Path(settings.HOME, "journal.jsonl")


def study_tag(salt: str) -> str:
    """Identifies a study in every backup, unlike its key and its id, which can be reused."""
    return digest(["journal", salt])[:32]


def record_departure(annotator: Annotator) -> None:
    """Call this, like the next two, at the end of the transaction that makes the change."""
    append_on_commit(departures(Annotator.objects.filter(pk=annotator.pk)))


def record_payment(payment: Payment) -> None:
    append_on_commit(sent_payments(Payment.objects.filter(pk=payment.pk)))


def record_deletion(study: Study) -> None:
    append_on_commit([Deletion(study=study_tag(study.salt))])


def departures(annotators: QuerySet[Annotator]) -> Iterator[Departure]:
    """Reads only columns that every release has, since a restore may find an older database."""
    gone = annotators.exclude(withdrawn=None, erased=None)
    wishes = Exclusion.objects.filter(annotator__in=gone, scope=Exclusion.Scope.WITHDRAWAL)
    erasures = Event.objects.filter(annotator__in=gone, text__regex=_ANSWERS_ERASED)
    wanting_removal = set(wishes.values_list("annotator", flat=True))
    answers_erased = set(erasures.values_list("annotator", flat=True))
    rows = gone.values_list("pk", "study__salt", "withdrawn", "erased")
    for pk, salt, withdrawn, erased, enrolled in rows.annotate(Min("enrolment__created")):
        yield Departure(
            study=study_tag(salt),
            annotator=pk,
            enrolled=enrolled,
            withdrawn=withdrawn,
            wants_answers_removed=pk in wanting_removal,
            erased=erased is not None,
            answers_erased=pk in answers_erased,
        )


def sent_payments(payments: QuerySet[Payment]) -> Iterator[SentPayment]:
    """Like `departures`, reads only columns that every release has."""
    columns = ("stage", "link", "kind", "state", "count", "amount", "fees", "currency", "created")
    sent = payments.exclude(state=Payment.State.PROPOSED)
    for row in sent.values("pk", "stage__study__salt", *columns):
        bonuses = Bonus.objects.filter(payment=row["pk"]).values(
            "enrolment", "enrolment__created", "batch", "amount", "currency", "top_up"
        )
        paid = [
            PaidBonus.model_validate({**bonus, "enrolled": bonus["enrolment__created"]})
            for bonus in bonuses
        ]
        study = study_tag(row["stage__study__salt"])
        yield SentPayment.model_validate(
            {**row, "study": study, "number": row["pk"], "bonuses": paid}
        )


def read() -> tuple[list[Entry], int]:
    """Returns the entries, oldest first, and the number of damaged lines."""
    entries, damaged = [], 0
    with suppress(FileNotFoundError), path().open("rb") as lines:
        for line in filter(bytes.strip, lines):
            try:
                entries.append(_LINE.validate_json(line))
            except ValidationError:
                damaged += 1
    return entries, damaged


def append(entries: Iterable[Entry]) -> None:
    """Starts each entry with a line break, so that a write that was cut off spoils no other."""
    if lines := b"".join(b"\n" + _LINE.dump_json(x) for x in entries):
        with file_lock(settings.HOME / "locks" / "journal"), path().open("ab") as file:
            file.write(lines)
            file.flush()
            sync_file(file.fileno())


def append_on_commit(entries: Iterable[Entry]) -> None:
    """Only logs a failure to write: the change stands, and a restore finds it in the database."""
    pending = list(entries)

    def write() -> None:
        try:
            append(pending)
        except OSError as error:
            log.warning("The journal for restores cannot be written: %s", error)

    transaction.on_commit(write)
