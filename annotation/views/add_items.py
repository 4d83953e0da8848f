"""Adding items in two steps: the files, then a preview in which the columns are confirmed."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Stage, Upload
from annotation.stages.row_matching import StoredItems
from annotation.uploads import item_uploads
from annotation.views.page_context import own_stage
from annotation.workflow.add_items import may_replace
from annotation.workflow.column_roles import ColumnRoles
from manyvoices.errors import InputError
from manyvoices.text.strings import counted
from projects.jobs.queue import enqueue
from projects.media.item_media import kind_suggested_by
from projects.models import Job
from projects.views.access import Role, membership
from projects.views.forms import FilesForm, bind_form, show_errors

PREVIEW_ROWS = 4


@login_required
def files(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    stage, form = _stage(request, key, stage_key), bind_form(request, FilesForm)
    if form.is_valid():
        with show_errors(request, form, "upload"):
            replaces = not stage.item_count or ("replace" in request.POST and may_replace(stage))
            upload = item_uploads.keep(stage, form.cleaned_data["upload"], replaces)
            return redirect("columns", key, stage_key, upload.pk)
    context = {
        "study": stage.study,
        "stage": stage,
        "form": form,
        "may_replace": may_replace(stage),
    }
    return render(request, "building/files.html", context)


@login_required
def columns(request: HttpRequest, key: str, stage_key: str, upload_id: int) -> HttpResponse:
    stage = _stage(request, key, stage_key)
    # The job is read first: if it ends between the two reads, the page reloads once more.
    jobs = stage.study.jobs.filter(kind="items", arguments__upload_id=upload_id)
    job, upload = jobs.last(), stage.uploads.filter(pk=upload_id).first()
    context: dict[str, Any] = {"study": stage.study, "stage": stage, "job": job}
    if job and job.active:
        return render(request, "building/columns.html", context)
    if upload is None:
        return _onward(request, stage, job)

    with item_uploads.opened(upload) as delivery:
        choice = ColumnRoles(delivery.table(stage.task_type), stage.task_type, upload.replaces)
        context["media"] = sum(map(bool, map(kind_suggested_by, delivery.files.paths())))
    fields = {f"role-{n}": name for n, name in enumerate(choice.table.columns)}
    stored = StoredItems(stage)
    roles = choice.recall(stored) | (job.arguments["roles"] if job else {})
    if request.method == "POST":
        roles = {name: request.POST.get(field, "") for field, name in fields.items()}
        with show_errors(request):
            _confirm(upload, choice, roles)
            return redirect(request.path)
    head = choice.table.rows[:PREVIEW_ROWS]
    shown = [
        (field, name, roles[name], [row.cells[name][:200] for row in head])
        for field, name in fields.items()
    ]
    context |= {"table": choice.table, "columns": shown, "roles": choice.roles}
    if not upload.replaces:
        known = context["known"] = choice.count_known(stored, roles)
        with suppress(InputError):  # The roles are not yet complete.
            context["lookalikes"] = stored.count_lookalikes(choice.cast(roles)[0]) - known
    return render(request, "building/columns.html", context)


def _stage(request: HttpRequest, key: str, stage_key: str) -> Stage:
    stage = own_stage(membership(request, key, Role.EDITOR, changing=True), stage_key)
    if stage.source_id:
        raise Http404
    return stage


def _confirm(upload: Upload, choice: ColumnRoles, roles: dict[str, str]) -> None:
    stage = upload.stage
    choice.check(roles)
    arguments: dict[str, Any] = {"upload_id": upload.pk, "roles": roles}
    enqueue(stage.study, "items", "Adding the items", **arguments)


def _onward(request: HttpRequest, stage: Stage, job: Job | None) -> HttpResponse:
    if job is None or job.error:
        messages.error(request, "Those files are no longer here. Send them again.")
        return redirect("add_items", stage.study.key, stage.key)
    # Such a stage has no builder, so this is read on the page of the next.
    name = f"“{stage.title}”" if stage.asks_nobody else "The stage"
    total = counted(stage.item_count, stage.task_type.item_noun)
    messages.success(request, f"{name} now has {total}.")
    for note in job.notes:
        messages.warning(request, note)
    stage = (stage.asks_nobody and stage.followers.first()) or stage
    if stage.state == Stage.State.DRAFT:
        return redirect("builder", stage.study.key, stage.key)
    return redirect("study", stage.study.key)
