"""Archives a study, which can be undone, or deletes it, which cannot."""

from annotation.crowd import journal
from annotation.erasure import sqlite_files
from annotation.importers.waiting_room import discard_unfinished_import
from annotation.lineage import snapshots
from annotation.models import Item, Judgement, Lease, Link, Snapshot, Stage, Task, new_token
from annotation.uploads.storage import discard, discard_unqueued
from manyvoices.errors import InputError, quoted
from projects import audit
from projects.database.transactions import delete_in_chunks, write_transaction
from projects.jobs.queue import enqueue
from projects.models import Identity, Job, Study
from projects.storage.study_files import remove_folder, study_folder
from projects.studies import study_lock


def set_archived(study: Study, archived: bool) -> None:
    """Archiving closes every stage, and restoring opens none."""
    with study_lock(study.key), write_transaction():
        if archived:
            study.stages.exclude(state=Stage.State.DRAFT).update(state=Stage.State.CLOSED)
        study.state = Study.State.ARCHIVED if archived else Study.State.ACTIVE
        kept = Study.objects.exclude(state=Study.State.DELETING)
        kept.filter(pk=study.pk).update(state=study.state)
        audit.record(study.pk, "Archived the study." if archived else "Restored the study.")


def delete_study(study: Study, typed: str) -> None:
    """Puts the study out of everybody's reach at once, and leaves its rows to a job."""
    if typed.strip() != study.key:
        raise InputError(f"to delete the study, confirm with its key, {quoted(study.key)}.")
    discard_unqueued(study)
    with write_transaction():
        study.state = Study.State.DELETING
        study.save(update_fields=["state"])
        study.memberships.all().delete()
        study.jobs.filter(state=Job.State.QUEUED).delete()
        study.stages.update(state=Stage.State.CLOSED)
        for link in Link.objects.filter(stage__study=study):
            link.token = new_token()
            link.save(update_fields=["token"])
        enqueue(study, "delete", "Deleting the study")
        journal.record_deletion(study)


def empty_study(study: Study) -> None:
    remove_folder(study_folder(study.pk))
    _delete_contents(study)


def _delete_contents(study: Study) -> None:
    for model in (Judgement, Lease, Task):
        delete_in_chunks(model.objects.filter(round__stage__study=study))
    delete_in_chunks(Item.objects.filter(stage__study=study))
    delete_in_chunks(study.annotators.all())
    with write_transaction():
        study.stages.update(source=None, drawn_from=None)
    snapshots.discard(Snapshot.objects.filter(stage__study=study))
    with write_transaction():
        for rows in (study.reports, study.exclusions, study.stages):
            rows.all().delete()


def purge(study: Study) -> None:
    """Deletes in chunks, so that other studies' annotators are never kept waiting long."""
    with study_lock(study.key):
        discard(study.uploads.all())
        discard_unfinished_import(study.key)
        remove_folder(study_folder(study.pk))
        purge_rows(study)
    sqlite_files.scrub()


def purge_rows(study: Study) -> None:
    """The study's own row goes last, since its job goes with it and could not be run again."""
    _delete_contents(study)
    delete_in_chunks(Identity.objects.filter(annotator=None, entries=None, invitations=None))
    with write_transaction():
        study.delete()
        sqlite_files.schedule()
