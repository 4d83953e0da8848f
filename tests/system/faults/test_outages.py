"""The moments that a test on whole processes cannot choose."""

import errno
import io
import resource
import subprocess
from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from django.utils import timezone

from analysis.exports.writer_process import subprocess_sinks
from annotation.model_annotators import run_setup, runs
from annotation.model_annotators.run_job import execute_run
from manyvoices.progress import ProgressReporter
from projects.database.advisory_locks import lock_session
from projects.database.outages import LockLost, Outage, find_outage
from projects.database.transactions import named_lock, write_transaction
from projects.jobs.queue import enqueue, job
from projects.jobs.runner import MAX_ATTEMPTS, run_job
from projects.models import Job, Study
from projects.storage.study_files import store
from projects.studies import create_study
from tests.support.chat import chat_server
from tests.support.pages import import_through_pages
from tests.system.faults.scene import TABLE


def no_room(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def only_on(vendor):
    if connection.vendor != vendor:
        pytest.skip(f"This is about {vendor}.")


job("no room")(no_room)


@job("bad query")
def bad_query(job, feedback):
    connection.cursor().execute("SELECT * FROM nothing_at_all")


def test_a_job_that_keeps_filling_the_disk_waits_ever_longer_and_says_why(transactional_db):
    waiting, dues = enqueue(create_study("study", "Study"), "no room", "Testing"), []
    for _ in range(MAX_ATTEMPTS + 1):
        Job.objects.update(due=timezone.now())
        run_job(waiting.pk)
        dues.append(Job.objects.get().due)
    waiting.refresh_from_db()
    assert (waiting.state, waiting.attempts, "disk is full" in waiting.step) == ("queued", 0, True)
    assert (dues[-1] - dues[0]).total_seconds() >= 2**MAX_ATTEMPTS - 1


def test_a_fault_in_a_query_is_no_outage(transactional_db):
    run_job(enqueue(create_study("study", "Study"), "bad query", "Testing").pk)
    assert Job.objects.get().state == "failed"


def test_a_database_with_no_room_to_grow_is_a_full_disk(transactional_db):
    only_on("sqlite")
    connection.cursor().execute("PRAGMA max_page_count = 1")
    try:
        with pytest.raises(OperationalError, match="full") as caught:
            create_study("study", "long " * 10**7)
    finally:
        connection.close()
    assert find_outage(caught.value) is Outage.DISK


def test_nothing_is_written_under_a_lock_that_went_with_its_connection(transactional_db):
    only_on("postgresql")

    def go_on_regardless():
        with named_lock("study"):
            connection.cursor().execute("SELECT pg_terminate_backend(%s, 9000)", [lock_session()])
            with pytest.raises(LockLost), write_transaction():
                create_study("unguarded", "Study")

    with pytest.raises(OperationalError) as caught:
        go_on_regardless()
    assert find_outage(caught.value) is Outage.DATABASE
    with named_lock("study"):
        create_study("guarded", "Study")
    assert [x.key for x in Study.objects.all()] == ["guarded"]


def test_a_file_that_was_cut_off_is_not_kept():
    class CutOff(io.BytesIO):
        def read(self, size):
            return no_room() if self.tell() else super().read(size)

    with pytest.raises(OSError, match="No space"):
        store("studies/1/half", CutOff(bytes(10**6)))
    assert not default_storage.exists("studies/1/half")


def test_an_import_that_could_not_be_queued_leaves_no_study(lead, client, write, monkeypatch):
    monkeypatch.setattr("annotation.uploads.storage.enqueue", no_room)
    client.raise_request_exception = False
    with write("r.jsonl", TABLE).open("rb") as file:
        page = import_through_pages(client, "/import/", file, title="Study")
    assert (page.status_code, Study.objects.exists()) == (503, False)


def test_a_session_that_cannot_be_saved_is_not_blamed_on_the_request(lead, client, make_stage):
    make_stage()

    def refuse_sessions(execute, sql, *rest):
        if sql.startswith('UPDATE "django_session"'):
            raise LockLost
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse_sessions):
        assert client.post("/studies/study/manage/", {"title": "New"}).status_code == 503


def test_a_model_run_is_not_stopped_by_an_outage(make_stage):
    feedback = ProgressReporter()
    feedback.progress = no_room
    with chat_server(lambda body: {"answers": ["tea"]}) as server:
        stage = make_stage(2)
        run = runs.create(stage, run_setup.run_options(stage, server.connect(), "all"))
        with pytest.raises(OSError, match="No space"):
            execute_run(run, feedback)
        execute_run(run, ProgressReporter())
    run.refresh_from_db()
    assert run.state == "done"


def test_the_second_process_of_an_export_reports_a_full_disk(tmp_path, monkeypatch):
    def limited(*arguments, **options):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
        return subprocess.Popen(*arguments, **options, preexec_fn=limit)

    monkeypatch.setattr("analysis.exports.writer_process.Popen", limited)
    with pytest.raises(OSError, match="too large") as caught, subprocess_sinks(tmp_path) as sinks:
        sinks["attributes"].write([("age", "30", 1, "person")])
    assert find_outage(caught.value) is Outage.DISK
