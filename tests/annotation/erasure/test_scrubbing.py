from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from annotation.erasure import sqlite_files
from annotation.erasure.erase_person import erase
from annotation.models import Enrolment, Lease
from projects import temporary_folders
from tests.support.studies import Person, annotator


def free_pages():
    return connection.cursor().execute("PRAGMA freelist_count").fetchone()[0]


@pytest.mark.slow
def test_a_large_file_is_rebuilt_only_once_nobody_is_at_work(
    transactional_db, lead, client, make_stage, monkeypatch
):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL keeps its own files.")
    monkeypatch.setattr(sqlite_files, "SMALL_BYTES", 0)
    (person := Person(make_stage(), "somebody")).finish()
    for number in range(20):
        person.post(comment=f"Comment {number}. " * 100)
    erase(annotator("somebody"), with_answers=False)
    assert free_pages()
    assert "last traces" in client.get("/studies/study/erasures/").text

    Lease.objects.update(claimed=F("claimed") - timedelta(minutes=6))
    Enrolment.objects.update(created=F("created") - timedelta(minutes=6))
    sqlite_files.scrub()
    assert not free_pages()
    assert "last traces" not in client.get("/studies/study/erasures/").text


def test_a_living_process_keeps_its_temporary_folders(tmp_path):
    with (
        temporary_folders.temporary_folder(),
        temporary_folders.temporary_folder_in(tmp_path) as folder,
    ):
        temporary_folders.remove_abandoned()
        assert folder.is_dir()
    assert not folder.exists()
