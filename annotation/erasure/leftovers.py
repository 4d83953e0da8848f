"""Copies that lie beside a study's data: results, exports, uploads and unread messages.

None is collected data. Results are computed again, and a lead can send a file again.
"""

from django.apps import apps
from django.contrib.messages.storage.session import SessionStorage
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from annotation.erasure.masks import IdMasks
from annotation.lineage import snapshots
from annotation.lineage.large_rows import delete_by_size
from annotation.models import Snapshot
from annotation.uploads.storage import discard_unqueued
from projects.database.transactions import write_transaction
from projects.jobs.queue import ACTIVE
from projects.models import Job, Study
from projects.storage.study_files import exports_folder, remove_folder

STOPPED = "Somebody was erased while these files waited, so they were dropped. Send them again."


def drop_results(study: Study) -> None:
    """Deletes results in small transactions, so that nobody waits. Hold the study's lock."""
    with write_transaction():
        study.reports.update(mark="")  # A report without its mark is not shown.
        study.metric_checks.all().delete()
    delete_by_size(apps.get_model("analysis", "Detail").objects.filter(report__study=study), "data")
    with write_transaction():
        study.reports.only("pk").delete()
    snapshots.discard(Snapshot.objects.filter(stage__study=study, users=None))


def drop_files(study: Study) -> None:
    """Deletes exports and uploads, except an upload that a queued job will turn into items."""
    remove_folder(exports_folder(study.pk))
    with write_transaction():
        imports = study.jobs.filter(kind__in=("ingest", "rebuild"), state__in=ACTIVE)
        imports.update(state=Job.State.FAILED, error=STOPPED)
    discard_unqueued(study)


def mask_messages(masks: IdMasks) -> None:
    """Masks ids in the unread messages that wait in leads' sessions."""
    store, key = SessionStore(), SessionStorage.session_key
    for session in Session.objects.iterator() if masks.names else ():
        content = store.decode(session.session_data)
        if key in content and (masked := masks.text(content[key])) != content[key]:
            unchanged = Session.objects.filter(pk=session.pk, session_data=session.session_data)
            with write_transaction():
                unchanged.update(session_data=store.encode(content | {key: masked}))
