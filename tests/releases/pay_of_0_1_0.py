"""Stores a paid stage in the tables of 0.1.0, migrates them, and reports what became of it."""

from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.models import Enrolment, Stage

RELEASED = [("projects", "0001_initial"), ("annotation", "0001_initial")]
# By pseudonym: the day on which they came, and their enrolment. The pay rose on day 2.
PEOPLE = {
    "early": (1, {"outcome": "done", "answered": 2}),
    "late": (3, {"outcome": "done", "answered": 2}),
    "left-at-a-check": (3, {"answered": 2}),
    "piloted": (1, {"piloted": True}),
    "let-in": (3, {"outcome": "failed_checks", "readmitted": True, "answered": 1}),
    "left": (3, {"outcome": "left", "answered": 1}),
}


def migrate():
    call_command("migrate", *RELEASED[1], verbosity=0)
    apps = MigrationLoader(connection).project_state(RELEASED).apps
    start = timezone.now() - timedelta(9)
    study = apps.get_model("projects.Study").objects.create(key="study", title="Study")
    stage = study.stages.create(key="s", position=0, lease_minutes=9, per_annotator=2)
    link = stage.links.create(kind="own")
    for day, reward, currency in ((0, "1.50", "GBP"), (2, "3", "USD")):
        settings = {"reward": reward, "currency": currency}
        created = start + timedelta(day)
        stage.all_terms.create(version=day, consent_version=0, settings=settings, created=created)
    for name, (day, values) in PEOPLE.items():
        annotator = study.annotators.create(pseudonym=name)
        own = stage.enrolments.create(annotator=annotator, created=start + timedelta(day), **values)
        for session in "ab":
            own.visits.create(link=link, session=session)
    study.stages.create(key="coded", position=1, lease_minutes=9, completion_code="C1A2B3X9")
    call_command("migrate", verbosity=0)
    assert [x.key for x in Stage.objects.filter(has_own_code=True)] == ["coded"]
    return {
        own.annotator.pseudonym: [
            *(own.standing, own.waived),
            *(f"{reward.amount} {reward.currency}" for reward in own.rewards.all()),
        ]
        for own in Enrolment.objects.all()
    }
