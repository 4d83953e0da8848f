"""The lead's pages on agreement, their charts, and the tables of labels."""

import io

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from analysis.agreement.consensus import consensus, item_rows
from analysis.agreement.variables import coded_variables
from analysis.reports import AGREEMENT, latest_report, report_status
from analysis.stats.aggregation import METHODS
from analysis.views.drawing import drawn
from annotation.items import active_items
from annotation.records import JSON
from annotation.snapshots import read_stage
from annotation.views.browsing import picture
from annotation.views.frame import own_stage, study_page
from projects.files.writing import write_rows
from projects.models import Membership
from projects.views.access import membership
from projects.views.forms import reporting


@login_required
@require_safe
def agreement(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key)
    report, stale, job = report_status(member.study, refresh="after" not in request.GET)
    questions = report.agreements if report else []
    asked = [x for x in questions if request.GET.get("of") in (x["key"], x["stage"])]
    context = {"report": report, "stale": stale, "job": job, "questions": questions}
    if report and questions:
        question = (asked or questions)[0]
        page = get_object_or_404(report.details, section=AGREEMENT, number=question["number"]).data
        _link_items(member, question, page)
        context |= {"question": question, "page": page, "methods": METHODS}
    return study_page(request, member, "agreement/page.html", **context)


@login_required
@require_safe
def chart(request: HttpRequest, key: str, number: int, chart: str) -> HttpResponse:
    if (report := latest_report(membership(request, key).study)) is None:
        raise Http404
    page = get_object_or_404(report.details, section=AGREEMENT, number=number).data
    return drawn(request, page["charts"].get(chart))


@login_required
@require_safe
def table(request: HttpRequest, key: str) -> HttpResponse:
    """From the data as they are now."""
    member = membership(request, key)
    report, asked = latest_report(member.study), request.GET.get("of")
    found = [x for x in (report.agreements if report else []) if asked in (x["key"], None)]
    name, method = request.GET.get("table", "items"), request.GET.get("method", "auto")
    if not found or name not in ("items", "label", "soft", "annotator") or method not in METHODS:
        raise Http404
    stage = own_stage(member, found[0]["stage"])
    record = read_stage(stage, stage.rounds.filter(pk=found[0]["pilot"]).first())
    for coded in (x for x in coded_variables(record) if x.name == found[0]["name"]):
        with reporting(request) as feedback:
            if name == "items":
                rows = item_rows(coded)
            else:
                rows = getattr(consensus(coded, method, 0, feedback), f"{name}_rows")()
                name = f"{name}-{method}"
            write_rows(file := io.StringIO(), rows)
            saved_as = content_disposition_header(True, f"{key}-{coded.name}-{name}.csv") or ""
            headers = {"Content-Disposition": saved_as}
            return HttpResponse(file.getvalue(), "text/csv; charset=utf-8", headers=headers)
    return redirect("agreement", key)


def _link_items(member: Membership, question: JSON, page: JSON) -> None:
    """Gives each item that the page names its number, text and picture."""
    stage = own_stage(member, question["stage"])
    rows = [*page["contested"], *(x for each in page["groups"] for x in each["dividing"])]
    items = {x.key: x for x in active_items(stage).filter(key__in=["", *(x["item"] for x in rows)])}
    for row in rows:
        if item := items.get(row["item"]):
            text = row["part"] or stage.task_type.summary(item.record)
            row |= {"pk": item.pk, "text": text, "picture": picture(item.media)}
