"""A record outside the database of what restoring an older backup must not undo.

It is a file in the home folder, with a line of JSON for each withdrawal, erasure, payment and
deleted study. A line names rows by their numbers and times, and holds no id, name or text.
"""

import logging
import os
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
from projects.database.locks import file_lock
from projects.models import Annotator, Event, Study

log = logging.getLogger(__name__)

# The audit log's line for an erasure that took the answers too, as every release has worded it.
_ANSWERS_ERASED = r"^Erased the identity of \S+, and \S+ judgements?\.$"


class _Entry(BaseModel, frozen=True):
    # The study's `study_tag`.
    study: str


class Departure(_Entry, frozen=True):
    """Somebody has withdrawn, or has been erased, or both."""

    type: Literal["departure"] = "departure"
    annotator: int
    # A restore gives out numbers again, so the time of their first enrolment must match too.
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
    """A study was deleted or, if it is `undone`, was restored on purpose after that."""

    type: Literal["deletion"] = "deletion"
    undone: bool = False


Entry = Departure | SentPayment | Deletion
_LINE: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="type")])


def path() -> Path:
    return Path(settings.HOME, "journal.jsonl")


def study_tag(salt: str) -> str:
    """Stands for a study in every backup. Its key and its number can be used again."""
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
    wishing = set(wishes.values_list("annotator", flat=True))
    emptied = set(erasures.values_list("annotator", flat=True))
    rows = gone.values_list("pk", "study__salt", "withdrawn", "erased")
    for pk, salt, withdrawn, erased, enrolled in rows.annotate(Min("enrolment__created")):
        yield Departure(
            study=study_tag(salt),
            annotator=pk,
            enrolled=enrolled,
            withdrawn=withdrawn,
            wants_answers_removed=pk in wishing,
            erased=erased is not None,
            answers_erased=pk in emptied,
        )


def sent_payments(payments: QuerySet[Payment]) -> Iterator[SentPayment]:
    """As `departures`, it reads only columns that every release has."""
    columns = ("stage", "link", "kind", "state", "count", "amount", "fees", "currency", "created")
    sent = payments.exclude(state=Payment.State.PROPOSED)
    for row in sent.values("pk", "stage__study__salt", *columns):
        bonuses = Bonus.objects.filter(payment=row["pk"]).values(
            "enrolment", "enrolment__created", "batch", "amount", "currency", "top_up"
        )
        paid = [
            PaidBonus.model_validate({**x, "enrolled": x["enrolment__created"]}) for x in bonuses
        ]
        study = study_tag(row["stage__study__salt"])
        yield SentPayment.model_validate(
            {**row, "study": study, "number": row["pk"], "bonuses": paid}
        )


def read() -> tuple[list[Entry], int]:
    """The entries from the oldest, and how many lines are damaged."""
    entries, damaged = [], 0
    with suppress(FileNotFoundError), path().open("rb") as lines:
        for line in filter(bytes.strip, lines):
            try:
                entries.append(_LINE.validate_json(line))
            except ValidationError:
                damaged += 1
    return entries, damaged


def append(entries: Iterable[Entry]) -> None:
    """Begins with a line break, so that an earlier write that was cut off spoils no later one."""
    if lines := b"".join(b"\n" + _LINE.dump_json(x) for x in entries):
        with file_lock(settings.HOME / "locks" / "journal"), path().open("ab") as file:
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())


def append_on_commit(entries: Iterable[Entry]) -> None:
    """The change stands even if this fails, and a restore then finds it in the database."""
    settled = list(entries)

    def write() -> None:
        try:
            append(settled)
        except OSError as error:
            log.warning("The journal for restores cannot be written: %s", error)

    transaction.on_commit(write)
