"""What these tests do inside an installation's own process."""

import hashlib
import io
import json
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import OperationalError, connection

from annotation.models import Judgement, Payment, Snapshot, Stage
from manyvoices.errors import InputError
from projects.database import installation
from projects.models import Event, Job, Study
from projects.storage.study_files import files_in, store
from tests.releases.contents import run
from tests.support.pages import picture
from tests.support.studies import Person

TEXT = "报 😀 \\N \\. \t\r\n\u2028 ' \" %s ?"
VALUES = [
    TEXT,
    "",
    None,
    True,
    1.0,
    0.1 + 0.2,
    1e-300,
    -(2**63),
    10**30,
    {},
    [[]],
    {TEXT: "\\u0000"},
]
TIMES = [datetime(2026, 3, 29, 1, 30, 0, micro, UTC) for micro in (0, 1, 120_000, 999_999)]


def furnish():
    """A study with a picture, and the values that a change of database could spoil."""
    Path("a.png").write_bytes(picture())
    Path("items.csv").write_text("id,image\na,a.png\nb,a.png\n", encoding="utf-8")
    stage = {"key": "form", "type": "form", "items": "items.csv", "show": ["image"]}
    stage["questions"] = [{"key": "score", "kind": "scale"}]
    Path("s.yaml").write_text(json.dumps({"study": "kept", "stages": [stage]}), encoding="utf-8")
    run("load", "s.yaml", "--open")
    stage, study = Stage.objects.get(), Study.objects.get()
    Person(stage, "somebody").give(score=2)
    Judgement.objects.update(took=0.1 + 0.2, assisted=True)
    for time in TIMES:
        Event.objects.create(study=study, actor="", text=TEXT, created=time)
    for number, data in enumerate([b"", bytes(range(256)) * 5000]):
        Snapshot.objects.create(stage=stage, digest=str(number), data=data)
    for amount in ("0.10", "7", "9999999999999.99"):
        Payment.objects.create(stage=stage, count=1, amount=Decimal(amount), plan=VALUES)
    Job.objects.create(study=study, state="done", notes=TEXT, total=2**63 - 1)
    Study.objects.create(pk=40, key="deleted").delete()
    store("studies/1/exports/1/export.zip", io.BytesIO(b"kept"))
    run("backup", "backup.zip")
    return everything()


def everything():
    """All rows as the ORM reads them, the stored files and the secret."""

    def plain(value):
        binary = isinstance(value, bytes | memoryview)
        return hashlib.sha256(value).hexdigest() if binary else repr(value)

    found = {
        model._meta.label: json.dumps(
            list(model._base_manager.order_by("pk").values()), sort_keys=True, default=plain
        )
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("auth", "contenttypes")
    }
    for name in files_in("studies"):
        with default_storage.open(name) as file:
            found[name] = plain(file.read())
    return found | {"secret": (settings.HOME / "secret").read_text(encoding="utf-8")}


def restore_and_go_on(*arguments):
    run("restore", *arguments)
    found = everything()
    run("backup", "again.zip")
    matched = [Event.objects.filter(created=time).count() for time in TIMES]
    return found, matched, Study.objects.create(key="next").pk


def attempts(*commands):
    """Each command's error, and whether all was then as before."""
    installation.prepare()
    outcomes = []
    for command in commands:
        before = everything()
        try:
            run(*command)
        except InputError as error:
            outcomes.append([str(error), everything() == before])
    return outcomes


def another_installation():
    installation.prepare()
    Study.objects.create(key="old")
    store("studies/1/exports/1/export.zip", io.BytesIO(b"old"))
    store("studies/1/media/old.png", io.BytesIO(b"old"))
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE somebody_elses (n integer)")


def fail_to_restore(backup, *spoiled):
    """Unasked, from each spoiled file, and with a commit that fails once the files are in place."""
    another_installation()
    overwriting = [("restore", x, "--overwrite") for x in (*spoiled, backup)]
    commit = connection.commit

    def full_disk():
        if installation.restore_marker().exists():
            raise OperationalError("database or disk is full")
        commit()

    connection.commit = full_disk
    outcomes = attempts(("restore", backup), *overwriting)
    installation.refuse_half_restored()

    connection.commit = commit
    restored = restore_and_go_on(backup, "--overwrite")
    assert "somebody_elses" in connection.introspection.table_names()
    return outcomes, restored


def restore_in_a_later_release(backup):
    """Whose migrations are this one's, and then those of the package `later`."""
    sys.path.insert(0, ".")
    settings.MIGRATION_MODULES = {"annotation": "later"}
    run("restore", backup)
    with connection.cursor() as cursor:
        cursor.execute("SELECT CAST(reply AS TEXT), score FROM annotation_judgement")
        return cursor.fetchall()
