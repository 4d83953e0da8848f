"""Bringing in judgements: the files, a preview of any plain tables, and the job's outcome."""

from dataclasses import asdict

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from annotation.export_format.rebuild_study import start_rebuilding
from annotation.importers.forms import free_key
from annotation.importers.ingest import dry_run, importer_classes, parameters_in, recognise
from annotation.importers.readers.batch import ImportOptions
from annotation.importers.readers.preview import Preview
from annotation.importers.readers.roles import ROLES
from annotation.models import Stage
from annotation.uploads import pending_uploads
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from projects.jobs.queue import enqueue
from projects.models import Study
from projects.studies import new_study_transaction, start_study
from projects.views.access import Role, current_lead, membership
from projects.views.forms import FilesForm, bind_form, line_field, show_errors

LEVELS = {
    "": "Whatever they look like",
    "nominal": "One option",
    "ordinal": "A scale",
    "interval": "A number",
    "set": "Any options, joined by |",
}


@login_required
def import_study(request: HttpRequest) -> HttpResponse:
    form = bind_form(request, FilesForm)
    form.fields["title"] = line_field()
    return _page(request, form, None)


@login_required
def ingest(request: HttpRequest, key: str) -> HttpResponse:
    study, form = membership(request, key, changing=True).study, bind_form(request, FilesForm)
    importers = [importer for importer in importer_classes() if importer.stage_field == "stage"]
    stages = study.stages.filter(type__in={type_ for x in importers for type_ in x.stage_types})
    if choices := [(stage.key, stage.title) for stage in stages]:
        choices.append((free_key(study), "A new stage"))
        form.fields["stage"] = forms.ChoiceField(
            label="Add them to", label_suffix="", choices=choices, required=False
        )
    return _page(request, form, study)


@login_required
@require_safe
def outcome(request: HttpRequest, key: str, job_id: int) -> HttpResponse:
    """Notes are shown here, since the results reload as soon as they are computed."""
    study = membership(request, key, Role.EDITOR).study
    job = get_object_or_404(study.jobs.defer("upload"), pk=job_id, kind="ingest")
    if not (job.active or job.error or job.notes):
        return redirect("results", key)
    return render(request, "ingesting/outcome.html", {"study": study, "job": job})


def _page(request: HttpRequest, form: forms.Form, study: Study | None) -> HttpResponse:
    form.fields["upload"].required = not request.POST.get("ticket")
    for importer in importer_classes():
        form.fields.update(importer.form_fields(study))
    if form.is_valid():
        with show_errors(request, form, "upload"):
            return _receive(request, form, study)
    return render(request, "studies/import.html", {"form": form, "study": study})


def _receive(request: HttpRequest, form: forms.Form, study: Study | None) -> HttpResponse:
    """Shows the preview until the tables' columns are confirmed and fit, then starts the job."""
    lead, values, ticket = current_lead(request), form.cleaned_data, request.POST.get("ticket")
    zips = [x.path for x in values["upload"] if x.sent_name.lower().endswith(".zip")]
    if job := start_rebuilding(zips, lead):
        return redirect("study", job.study.key)
    suffixes = tuple(x for importer in importer_classes() for x in importer.folder_suffixes)
    parcel = (
        pending_uploads.fetch(lead, ticket)
        if ticket
        else pending_uploads.pack(values["upload"], suffixes)
    )
    sources, stage_key = pending_uploads.unpack(parcel), values.get("stage") or None
    stage = Stage.objects.filter(study=study, key=stage_key, type="form").first()
    key = study.key if study else ""
    parameters = parameters_in(values)
    found = recognise([(x, ImportOptions()) for x in sources], key, parameters, ProgressReporter())
    previews = {
        n: Preview(x.contents, f"role-{n}", stage.protocol.settings if stage else None)
        for n, x in enumerate(found)
        if x.is_plain_table
    }
    if len(stage_fields := {file.importer.stage_field for file in found}) == 1:
        stage_key = values.get(stage_fields.pop()) or None
    sent, error = request.POST.dict(), ""
    if ticket or not previews:
        wishes = [
            previews[n].confirm(sent) if n in previews else ImportOptions()
            for n in range(len(sources))
        ]
        try:
            dry_run(list(zip(sources, wishes, strict=True)), key, stage_key, parameters)
        except InputError as refusal:
            if not previews:
                raise
            error = str(refusal)
        else:
            title = f"Bringing in {', '.join(x.name for x in sources[: pending_uploads.MAX_FILES])}"
            said = [asdict(x) for x in wishes]
            with new_study_transaction():
                study = study or start_study(values["title"], lead)
                job = enqueue(
                    study, "ingest", title, parcel, wishes=said, stage=stage_key, **parameters
                )
            if ticket:
                pending_uploads.release(lead, ticket)
            return redirect("ingested", study.key, job.pk)
    kept = {x: y for x, y in values.items() if x != "upload"}
    kept["ticket"] = ticket or pending_uploads.hold(lead, parcel)
    context = {"study": study, "previews": list(previews.values()), "error": error, "kept": kept}
    return render(request, "ingesting/columns.html", context | {"roles": ROLES, "levels": LEVELS})
