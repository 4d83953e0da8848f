"""The lead's pages of results, and the download of the data."""

import tempfile
import zipfile
from pathlib import Path

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from analysis import charts
from analysis.exports import export_study
from analysis.models import Report
from analysis.reports import study_mark
from annotation.records import JSON
from projects.jobs.queue import enqueue
from projects.models import Study
from projects.views.access import membership

PAGE_SIZE = 50


@login_required
@require_safe
def results(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key)
    study = member.study
    # The job is read first: if it ends between the two reads, the page reloads once more.
    job = study.jobs.filter(kind="report").last()
    report = study.reports.defer("results").last()
    stale = report is None or report.mark != study_mark(study)
    # The page reloads with `?after` when a job ends. It must not start the next one at once, or
    # it would never rest while answers keep coming, or while the job keeps failing.
    if (stale or not (report and report.final)) and "after" not in request.GET:
        job = enqueue(study, "report", "Computing the results")

    sections = report.sections if report else []
    for section in sections:
        pages = Paginator(section["summary"]["questions"], PAGE_SIZE)
        section["page"] = pages.get_page(request.GET.get("page"))
    context = {
        "study": study,
        "member": member,
        "report": report,
        "sections": sections,
        "stale": stale,
        "job": job if job and (job.active or (stale and job.error)) else None,
        "simulated": any(section["simulated"] for section in sections),
    }
    return render(request, "results/page.html", context)


@login_required
@require_safe
def detail(request: HttpRequest, key: str, stage_key: str, number: int) -> HttpResponse:
    study = membership(request, key).study
    try:
        report, section = _section(study, stage_key)
    except Http404:  # An earlier link: the chain has since grown, or has no report yet.
        return redirect("results", key)
    data = get_object_or_404(report.details, section=stage_key, number=number).data
    clusterings = Paginator(data["clusterings"], 1).get_page(request.GET.get("clusterer"))
    context = {
        "study": study,
        "section": section,
        "simulated": section["simulated"],
        "item": data,
        "number": number,
        "total": len(section["summary"]["questions"]),
        "clusterings": clusterings,
    }
    return render(request, f"results/{section['type']}/detail.html", context)


@login_required
@require_safe
def chart(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    summary = _section(membership(request, key).study, stage_key)[1]["summary"]
    scored = [system for system in summary["systems"] if system["kl"]["value"] is not None]
    if not scored:
        raise Http404
    theme = charts.DARK if "dark" in request.GET else charts.LIGHT
    inches = 3.5 if "narrow" in request.GET else 9
    image = charts.systems_chart(scored, summary["baseline"]["value"], "svg", theme, inches)
    # matplotlib styles its drawing inline.
    policy = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    return HttpResponse(image, "image/svg+xml", headers={"Content-Security-Policy": policy})


@login_required
@require_safe
def download(request: HttpRequest, key: str) -> FileResponse:
    study = membership(request, key).study
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for path in export_study(study, Path(folder)):
            archive.write(path, path.name)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{study.key}.zip")


def _section(study: Study, stage_key: str) -> tuple[Report, JSON]:
    report = study.reports.defer("results").last()
    for section in report.sections if report else []:
        if report and section["key"] == stage_key:
            return report, section
    raise Http404
