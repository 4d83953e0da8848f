"""What annotators tell the team: problems with items, and comments at the end."""

from annotation.assignment import sql
from annotation.assignment.sql import WorkContext
from annotation.assignment.states import NotYourLease
from annotation.models import Enrolment, Remark
from annotation.tasktypes.base import InvalidAnswer
from manyvoices.errors import Message
from manyvoices.text.strings import storable
from projects.database.transactions import write_transaction

MAX_LENGTH = 2000
MAX_REMARKS = 500


def add_remark(desk: WorkContext, text: object, lease: int | None = None) -> None:
    """Sending the same again is harmless."""
    if not isinstance(text, str) or not text.strip() or not storable(text):
        raise InvalidAnswer("Write something first.")
    if len(text) > MAX_LENGTH:
        raise InvalidAnswer(Message("Keep it to {n} characters.", n=f"{MAX_LENGTH:,}"))
    hold = sql.find_lease(desk, lease) if lease and 0 < lease < 2**63 else None
    if lease is not None and hold is None:
        raise NotYourLease("This task was not given to you. Reload the page to get your own.")
    with write_transaction():
        sql.lock_enrolment(desk)
        own = Remark.objects.filter(enrolment=desk.enrolment)
        if own.count() >= MAX_REMARKS or Enrolment.objects.filter(pk=desk.enrolment).exclude(
            annotator__erased=None
        ):
            raise InvalidAnswer("No more messages can be saved. Please contact the team.")
        own.get_or_create(
            enrolment_id=desk.enrolment, item_id=hold and hold.item_id, text=text.strip()
        )


def report_unproven_withdrawal(desk: WorkContext, with_answers: bool) -> None:
    wish = "to withdraw and have their answers removed" if with_answers else "to withdraw"
    add_remark(
        desk,
        f"[Automatic] A browser with this person's id, and no proof of being them, asked {wish}. "
        "Nothing was changed. If they confirm it through their platform, erase them.",
    )


def mark_dealt_with(remark: Remark, dealt_with: bool) -> None:
    with write_transaction():
        Remark.objects.filter(pk=remark.pk).update(dealt_with=dealt_with)
