"""Files that wait for a lead or for a job are stored once, and go when they are not needed."""

import io
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.erasure.delete_study import delete_study
from annotation.erasure.erase_person import erase
from annotation.erasure.leftovers import STOPPED
from annotation.models import Judgement, Upload
from annotation.uploads.import_uploads import save_sources
from annotation.uploads.storage import enqueue_upload
from manyvoices.files.source import Source
from projects.jobs.runner import run_job
from projects.models import Annotator, Job, Lead, Study
from projects.storage.study_files import files_in, store
from projects.studies import create_study
from tests.support.pages import colleague, do_jobs, upload

TABLE = "item,annotator,label\n1,ann,yes\n1,bob,no\n2,ann,no\n2,bob,no\n"
SECRET = "0123456789abcdef" * 4
INGEST = "/studies/study/ingest/"
EXPORT = Path(__file__).parents[1] / "releases" / "0.1.0" / "export.zip"


def preview(client, path, **values):
    return client.post(path, {"upload": upload("t.csv", TABLE), **values}).context["kept"]


def stored():
    return Upload.objects.count(), len(list(files_in("studies")))


@pytest.fixture
def study(lead, client):
    client.post("/import/", preview(client, "/import/", title="Study"))
    assert stored() == (1, 1)
    do_jobs()
    assert (stored(), Judgement.objects.count()) == ((0, 0), 4)
    return Study.objects.get()


def test_only_its_sender_confirms_an_upload(client, study):
    form = preview(client, INGEST)
    assert "no longer here" in colleague(study, "editor").post(INGEST, form).text
    assert "no longer here" in client.post(INGEST, form | {"ticket": "9" * 5000}).text
    assert client.post(INGEST, form).status_code == 302


def test_a_job_that_fails_drops_its_files(client, study):
    client.post(INGEST, preview(client, INGEST))
    study.annotators.update(kind=Annotator.Kind.SIMULATED)
    do_jobs()
    assert "has simulated judgements" in study.jobs.filter(kind="ingest").last().error
    assert stored() == (0, 0)


@pytest.mark.parametrize("deleted", [False, True])
def test_erasure_and_deletion_remove_every_waiting_file(client, study, deleted):
    client.post(INGEST, preview(client, INGEST))
    preview(client, "/import/", title="Another")
    client.post("/studies/study/stages/labels/add/", {"upload": upload("i.csv", "id,text\n3,a\n")})
    store("studies/uploads/left-by-a-crash/0.zip", io.BytesIO(b""))
    assert stored() == (3, 4)
    if deleted:
        delete_study(study, "study")
        do_jobs()
    else:
        erase(study.annotators.get(pseudonym="ann"), with_answers=True)
        assert study.jobs.filter(kind="ingest").last().error == STOPPED
    assert stored() == (0, 0)


def test_old_files_go_unless_a_job_needs_them(client, study):
    client.post(INGEST, preview(client, INGEST))
    queued, _ = Upload.objects.get(), preview(client, INGEST)
    Upload.objects.update(created=timezone.now() - timedelta(days=8))
    latest = preview(client, INGEST)["ticket"]
    assert set(Upload.objects.values_list("pk", flat=True)) == {queued.pk, latest}
    assert stored() == (2, 2)


@pytest.mark.slow
def test_a_backup_holds_a_queued_import_but_no_unconfirmed_one(site):
    site.env["MANYVOICES_SECRET"] = SECRET
    site.call(__name__, "send_two_imports")
    site.run("backup", "backup.zip")
    site.run("restore", "backup.zip", "--overwrite")
    with zipfile.ZipFile(site.folder / "backup.zip") as backup:
        assert sum("/uploads/" in name for name in backup.namelist()) == 1
    assert site.call(__name__, "stored") == [1, 1]


def send_two_imports():
    lead, sources = Lead.objects.create(email="lead@example.org"), [Source("t.csv", TABLE.encode())]
    enqueue_upload(save_sources(sources, lead), create_study("s", "S"), "ingest", "Importing")
    save_sources(sources, lead)


def queue_jobs_before_migrating():
    """Runs in an installation of its own, whose jobs still hold their files in their rows."""
    before = [("annotation", "0007_judgement_promoted"), ("projects", "0004_receipt")]
    call_command("migrate", *before[0], verbosity=0)
    old = MigrationLoader(connection).project_state(before).apps
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("0/t.csv", TABLE)
    options = {"item": "", "annotators": [], "labels": [], "level": "", "roles": {}}
    for kind, content, arguments in (
        ("ingest", zipped.getvalue(), {"wishes": [options], "stage": None, "pattern": ""}),
        ("rebuild", EXPORT.read_bytes(), {}),
    ):
        study = old.get_model("projects", "Study").objects.create(key=kind, title=kind)
        study.jobs.create(kind=kind, arguments=arguments, upload=content, fingerprint=kind)
    old.get_model("projects", "Lead").objects.create(email="lead@example.org")
    store("imports/1-unconfirmed.zip", io.BytesIO(b""))


def migrate_and_run_jobs():
    call_command("migrate", verbosity=0)
    for pk in list(Job.objects.values_list("pk", flat=True)):
        run_job(pk)
    return {
        "jobs": list(Job.objects.filter(kind__in=["ingest", "rebuild"]).values_list("state")),
        "imported": Judgement.objects.filter(item__stage__study__key="ingest").count(),
        "rebuilt": Judgement.objects.filter(item__stage__study__key="rebuild").exists(),
        "left": [*files_in("studies/uploads"), *default_storage.listdir("imports")[1]],
    }


@pytest.mark.slow
@pytest.mark.parametrize("from_backup", [False, True])
def test_jobs_that_were_queued_before_an_update_still_run(new_site, from_backup):
    new_site.env["MANYVOICES_SECRET"] = SECRET
    (new_site.folder / "home").mkdir(mode=0o700)
    new_site.call(__name__, "queue_jobs_before_migrating")
    if from_backup:
        new_site.run("backup", "backup.zip")
        new_site.run("restore", "backup.zip", "--overwrite")
    found = new_site.call(__name__, "migrate_and_run_jobs")
    assert found == {"jobs": [["done"], ["done"]], "imported": 4, "rebuilt": True, "left": []}
