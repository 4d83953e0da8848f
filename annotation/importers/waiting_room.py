"""A hidden study that holds an import's new stages and annotators until all its rows are written.

It has no members and is marked as being deleted, so nothing lists it. If the process dies, the next
import or erasure in the real study removes it, or else a job does.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from annotation.models import Item, Judgement, Stage
from annotation.stages.items import discard_pending
from manyvoices.text.strings import digest
from projects.database.outages import LockLost
from projects.database.transactions import delete_in_chunks, write_transaction
from projects.jobs.queue import enqueue
from projects.models import Identity, Study
from projects.studies import study_lock

# The job waits for an import that takes longer, because that holds the hidden study's lock.
DELETED_AFTER = timedelta(hours=1)


@contextmanager
def waiting_room(study_key: str) -> Iterator[Study]:
    """The caller holds the real study's lock, and deletes this one in its last transaction."""
    number = _number(study_key)
    # Nobody can choose such a key. The id is negative, because a restore takes a gap among the
    # positive ones for a study that was deleted.
    room = Study(pk=-number, key=f"~{number}", state=Study.State.DELETING)
    with study_lock(room.key):
        discard_unfinished_import(study_key)
        with write_transaction():
            room.save(force_insert=True)
            enqueue(room, "delete", "Deleting an unfinished import")
            room.jobs.update(due=timezone.now() + DELETED_AFTER)
        try:
            yield room
        except Exception:
            with suppress(DatabaseError, LockLost):
                discard_unfinished_import(study_key)
            raise


def discard_unfinished_import(study_key: str) -> None:
    """The caller holds the study's lock."""
    if (room := Study.objects.filter(pk=-_number(study_key)).first()) is None:
        return
    for stage in Stage.objects.filter(study__key=study_key):
        discard_pending(stage)
    delete_in_chunks(Judgement.objects.filter(round__stage__study=room))
    delete_in_chunks(Item.objects.filter(stage__study=room))
    delete_in_chunks(room.annotators.all())
    delete_in_chunks(Identity.objects.filter(annotator=None, entries=None, invitations=None))
    with write_transaction():
        room.delete()


def _number(study_key: str) -> int:
    return int(digest(study_key)[:15], 16) + 1
