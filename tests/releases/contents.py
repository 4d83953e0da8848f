"""Fills a release's installation, and looks at it again. Each runs in that installation's process.

When the models change, change how these find things, and never what an old release expects.
"""

import hashlib
import io
import json
from dataclasses import replace
from pathlib import Path

from django.core.management import call_command
from django.test import Client

from annotation.lineage.snapshots import thaw
from annotation.models import Item, Judgement, Run, Snapshot, Stage
from annotation.studyfile.loader import load_study
from annotation.studyfile.reader import read_study
from annotation.tasktypes import TASK_TYPES
from manyvoices.progress import ProgressReporter
from projects.accounts import api_tokens, leads
from projects.database import installation
from projects.encryption import cipher
from projects.models import Lead, ProlificToken, Study
from projects.prolific.credentials import save_token
from projects.storage.study_files import open_media
from tests.support.studies import Person

EMAIL, PASSWORD, SEALED = "lead@lab.example", "a made-up password", "a-made-up-prolific-token"
EXPORTED = "closest-gold"
FEW = ("--resamples", "20")
OF_A_STUDY = ("", "results/", "items/", "judgements/")


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def furnish():
    """Every recipe simulated to its end, and one study with somebody in the middle of a task."""
    installation.prepare()
    lead = leads.set_up(leads.setup_token(), EMAIL, PASSWORD)
    save_token(lead, SEALED)
    for folder in sorted(Path("studies").iterdir()):
        plan = read_study(folder, ProgressReporter())
        load_study(replace(plan, key=folder.name), ProgressReporter(), open_stages=True)
        run("simulate", folder.name)
        run("report", folder.name)
    # Only a run that is resumed reads its classifier, and these would fill most of the fixtures.
    Run.objects.filter(state=Run.State.DONE).update(trained=b"")
    if unused := TASK_TYPES.keys() - set(Stage.objects.values_list("type", flat=True)):
        raise SystemExit(f"No recipe has the task types {sorted(unused)}.")
    run("export", EXPORTED, "--out", "export.zip", *FEW)

    plan = replace(read_study(Path("studies/commonsense"), ProgressReporter()), key="under-way")
    stage = load_study(plan, ProgressReporter(), open_stages=True).stages.first()
    person = Person(stage, "made-up-visitor")
    held = person.answer(person.post(), "a made-up answer")
    cookies = {name: cookie.value for name, cookie in person.client.cookies.items()}
    return {
        "annotator": {"path": person.path, "cookies": cookies, "lease": held["lease"]},
        "token": api_tokens.issue_token(lead, "A made-up script"),
        "studies": {study.key: summary(study) for study in Study.objects.order_by("key")},
    }


def summary(study):
    own = Judgement.objects.filter(round__stage__study=study).order_by("pk")
    columns = ("round__stage__key", "item__key", "annotator__pseudonym", "answer", "status")
    items = Item.objects.filter(stage__study=study).order_by("pk")
    files = hashlib.sha256()
    for name in sorted({name for item in items for name in item.media.values()}):
        with open_media(study.pk, name) as file:
            files.update(file.read())
    frozen = [thaw(x) for x in Snapshot.objects.filter(stage__study=study).order_by("pk")]
    return {
        "types": " ".join(study.stages.values_list("type", flat=True)),
        "count": own.count(),
        "judgements": _hashed(own.values_list(*columns, "created")),
        "items": _hashed(items.values_list("key", "fields", "private")),
        "files": files.hexdigest()[:16],
        "snapshots": _hashed(
            [[x.key for x in y.items], [x.answer for x in y.judgements]] for y in frozen
        ),
    }


def _hashed(rows):
    return hashlib.sha256(json.dumps([*rows], sort_keys=True, default=str).encode()).hexdigest()[
        :16
    ]


def carry_on(expected, with_pages):
    """Returns the studies as they were found, after checking that everybody can go on."""
    installation.prepare()
    found = {study.key: summary(study) for study in Study.objects.all()}

    lead = Client()
    assert lead.post("/sign-in/", {"username": EMAIL, "password": PASSWORD}).status_code == 302
    assert api_tokens.lead_for_token(expected["token"]) == Lead.objects.get()
    assert cipher("prolific").decrypt(ProlificToken.objects.get().sealed).decode() == SEALED
    for study in Study.objects.all() if with_pages else Study.objects.filter(key=EXPORTED):
        last = Judgement.objects.filter(round__stage__study=study).latest("pk")
        for page in [*OF_A_STUDY, f"judgements/{last.pk}/"]:
            response = lead.get(f"/studies/{study.key}/{page}")
            assert response.status_code == 200, (study.key, page)

    was, annotator = expected["annotator"], Client()
    annotator.cookies.load(was["cookies"])
    body = {"lease": was["lease"], "answer": {"answers": ["a later answer"]}}
    reply = annotator.post(f"{was['path']}next/", body, "application/json")
    assert reply.status_code == 200, reply.content
    assert reply.json()["lease"] > was["lease"]
    own = Judgement.objects.filter(annotator__identity__outside_id="made-up-visitor")
    assert own.count() == 2
    return found
