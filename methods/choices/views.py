"""The download of giveaways: the items that people get right without seeing the question."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from analysis.views.results import report_section
from projects.views.access import membership
from projects.views.forms import csv_download


@login_required
@require_safe
def giveaways(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    summary = report_section(membership(request, key).study, stage_key)[1]["summary"]
    columns = ["id", "gold", "right", "answers", "p"]
    rows = [
        [question["name"], *(item[x] for x in columns)]
        for question in summary.get("answer_only", [])
        for item in question["giveaways"]
    ]
    return csv_download(f"{key}-giveaways.csv", iter([["question", *columns], *rows]))
