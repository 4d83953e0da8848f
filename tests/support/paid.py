"""A paid stage, the people who come to it from Prolific, and its lead's clicks."""

from datetime import timedelta

from django.db.models import F
from django.test import Client

from annotation.crowd.links import path_of
from annotation.models import Enrolment, Judgement, Lease
from projects.models import Event
from tests.support.studies import Person

PAY = "/studies/study/stages/answers/pay/"
TERMS = {"about": "Say **why**.", "minutes": 10, "reward": "1.50", "currency": "GBP"}


class Participant(Person):
    def __init__(self, link, name, session="", **query):
        self.client, self.path = Client(enforce_csrf_checks=True), path_of(link)
        self.page = self.client.get(
            self.path, {"PROLIFIC_PID": name, "SESSION_ID": session} | query
        )


def enrolment(name):
    return Enrolment.objects.get(annotator__identity__outside_id=name)


def work(link, name, minutes=10, session=""):
    """Completes the stage, and makes it look as if that had taken so long."""
    (person := Participant(link, name, session)).finish()
    own = enrolment(name)
    began = own.created - timedelta(minutes=minutes)
    answers = list(Judgement.objects.filter(annotator=own.annotator))
    for number, answer in enumerate(answers, 1):
        answer.created = began + timedelta(minutes=minutes) * number / len(answers)
        answer.save()
    own.visits.update(created=began)
    Enrolment.objects.filter(pk=own.pk).update(created=began)
    return person


def hold_for(lease, minutes):
    """Makes it look as if the task had been handed out so long ago."""
    Lease.objects.filter(pk=lease).update(claimed=F("claimed") - timedelta(minutes=minutes))


def give_slowly(person, minutes):
    hold_for(person.post()["lease"], minutes)
    person.give(score=1)


def click(client, path, **form):
    return client.post(path, form, follow=True)


def give(client, amount="", who="", reason="Good work"):
    batch = client.get(PAY).context["form"].initial["batch"]
    return click(client, PAY, amount=amount, who=who, reason=reason, batch=batch)


def said(page):
    return " ".join(map(str, page.context["messages"]))


def log():
    return "\n".join(Event.objects.order_by("pk").values_list("text", flat=True))
