"""The lead's list of studies, and one study's progress."""

from datetime import timedelta
from itertools import groupby

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from annotation import stages
from annotation.advancing import is_behind
from annotation.models import Stage, System
from annotation.outputs import remove_system
from annotation.progress import Progress, progress_of
from annotation.simulation import has_real_judgements
from projects.jobs.queue import enqueue
from projects.models import Job, Study
from projects.views.access import membership, signed_in

RECENT = timedelta(hours=1)


@login_required
@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    mine = Study.objects.filter(memberships__lead=signed_in(request)).order_by("-pk")
    rows = progress_of(Stage.objects.filter(study__in=mine).order_by("study", "position"))
    by_study = {key: list(group) for key, group in groupby(rows, lambda row: row.stage.study_id)}
    studies = [
        (study, own := by_study.get(study.pk, []), any(row.simulated for row in own))
        for study in mine
    ]
    return render(request, "studies/list.html", {"studies": studies})


@login_required
@require_safe
def study_page(request: HttpRequest, key: str) -> HttpResponse:
    member = membership(request, key)
    study, origin = member.study, f"{request.scheme}://{request.get_host()}"
    rows: dict[int | None, Progress] = {
        row.stage.pk: row for row in progress_of(study.stages.all())
    }
    systems = list(
        System.objects.filter(stage__study=study).select_related("stage").defer("outputs")
    )
    cards = [
        {
            "progress": row,
            "stage": row.stage,
            "link": stages.join_url(row.stage, origin),
            "source": source,
            "behind": is_behind(row.stage),
            "obstacle": _obstacle(row.stage, source, bool(systems)),
        }
        for row, source in ((row, rows.get(row.stage.source_id)) for row in rows.values())
    ]
    finished = bool(rows) and all(row.status == "complete" for row in rows.values())
    context = {
        "member": member,
        "study": study,
        "cards": cards,
        "systems": systems,
        "jobs": _jobs_to_show(study),
        "simulated": any(row.simulated for row in rows.values()),
        "finished": finished,
        "may_simulate": rows and not finished and not has_real_judgements(study),
    }
    return render(request, "studies/study.html", context)


@login_required
@require_POST
def advance(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    stage = get_object_or_404(membership(request, key).study.stages, key=stage_key)
    enqueue(stage.study, "advance", f"Opening “{stage.title}”", stage=stage.key)
    return redirect("study", key)


@login_required
@require_POST
def close(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    stage = get_object_or_404(membership(request, key).study.stages, key=stage_key)
    if stage.state == Stage.State.OPEN:
        stages.set_state(stage, Stage.State.CLOSED)
    return redirect("study", key)


@login_required
@require_POST
def simulate(request: HttpRequest, key: str) -> HttpResponse:
    enqueue(membership(request, key).study, "simulate", "Simulating annotators")
    return redirect("study", key)


@login_required
@require_POST
def remove(request: HttpRequest, key: str, system_id: int) -> HttpResponse:
    systems = System.objects.filter(stage__study=membership(request, key).study).defer("outputs")
    remove_system(get_object_or_404(systems, pk=system_id))
    return redirect("study", key)


def _obstacle(stage: Stage, source: Progress | None, has_systems: bool) -> str:
    """Why the stage cannot be advanced yet, if so."""
    if source and not (source.judgements or source.by_models):
        return f"Waits for the first judgements in “{source.stage.title}”."
    if stage.task_type.judges_outputs and not has_systems:
        return "Waits for a system's outputs. Add them below."
    return ""


def _jobs_to_show(study: Study) -> list[Job]:
    """Work in progress, and the latest job if it left something to read."""
    jobs = list(study.jobs.exclude(kind="report").defer("upload").order_by("-pk")[:10])
    said = [job for job in jobs[:1] if job.error or (job.notes and job.kind != "advance")]
    recent = [job for job in said if job.due > timezone.now() - RECENT]
    return [job for job in jobs if job.active or job in recent]
