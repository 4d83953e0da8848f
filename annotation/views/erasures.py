"""The owner's list of people who have withdrawn and are waiting to be erased."""

from django.contrib.auth.decorators import login_required
from django.db.models import Min
from django.http import HttpRequest, HttpResponse

from annotation.crowd.exclusions import wants_answers_removed
from annotation.erasure import sqlite_files
from annotation.erasure.pending import earnings, waiting_annotators
from annotation.views.page_context import page_of, study_page
from projects.views.access import Role, membership


@login_required
def erasures(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key, Role.OWNER)
    waiting = waiting_annotators().filter(study=member.study).order_by("withdrawn", "pk")
    page = page_of(request, waiting.annotate(stage_key=Min("enrolment__stage__key")))
    rows = [(person, wants_answers_removed(person), earnings(person)) for person in page]
    context = {"page": page, "rows": rows, "scrubbing": sqlite_files.is_due()}
    return study_page(request, member, "crowd/erasures.html", **context)
