"""Importing judgements: the files, a preview of any plain tables, and the job's outcome."""

from dataclasses import asdict

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from annotation.export_format.rebuild_study import start_rebuilding
from annotation.importers.form_stages import free_stage_key
from annotation.importers.ingest import dry_run, importer_classes, parameters_in, recognise
from annotation.importers.preview import Preview
from annotation.models import Stage
from annotation.uploads.import_uploads import MAX_FILES, read_received, resume, save_sources
from annotation.uploads.storage import enqueue_upload
from manyvoices.errors import InputError
from manyvoices.importers.batch import ImportOptions
from manyvoices.importers.roles import ROLES
from manyvoices.progress import ProgressReporter
from projects.models import Study
from projects.studies import new_study_transaction, start_study
from projects.views.access import Role, current_lead, membership
from projects.views.forms import FilesForm, bind_form, line_field, show_errors

LEVEL_LABELS = {
    "": "Whatever they look like",
    "nominal": "One option",
    "ordinal": "A scale",
    "interval": "A number",
    "set": "Any options, joined by |",
}


@login_required
def import_study(request: HttpRequest) -> HttpResponse:
    """Makes a new study from the files, whereas `ingest` adds them to one that exists."""
    form = bind_form(request, FilesForm)
    form.fields["title"] = line_field()
    return _import_page(request, form, None)


@login_required
def ingest(request: HttpRequest, key: str) -> HttpResponse:
    study, form = membership(request, key, changing=True).study, bind_form(request, FilesForm)
    importers = [importer for importer in importer_classes() if importer.stage_field == "stage"]
    stages = study.stages.filter(type__in={type_ for x in importers for type_ in x.stage_types})
    if choices := [(stage.key, stage.title) for stage in stages]:
        choices.append((free_stage_key(study), "A new stage"))
        form.fields["stage"] = forms.ChoiceField(
            label="Add them to", label_suffix="", choices=choices, required=False
        )
    return _import_page(request, form, study)


@login_required
@require_safe
def outcome(request: HttpRequest, key: str, job_id: int) -> HttpResponse:
    """The job's notes get a page of their own, because the results page reloads itself."""
    study = membership(request, key, Role.EDITOR).study
    job = get_object_or_404(study.jobs, pk=job_id, kind="ingest")
    if not (job.active or job.error or job.notes):
        return redirect("results", key)
    return render(request, "imports/outcome.html", {"study": study, "job": job})


def _import_page(request: HttpRequest, form: forms.Form, study: Study | None) -> HttpResponse:
    # The preview's form does not send the files again. Its `ticket` is the id of their upload.
    form.fields["upload"].required = not request.POST.get("ticket")
    for importer in importer_classes():
        form.fields.update(importer.form_fields(study))
    if form.is_valid():
        with show_errors(request, form, "upload"):
            return _preview_or_start(request, form, study)
    return render(request, "studies/import.html", {"form": form, "study": study})


def _preview_or_start(request: HttpRequest, form: forms.Form, study: Study | None) -> HttpResponse:
    """Shows the preview until the tables' columns are confirmed and fit, then starts the job."""
    lead, values, upload = current_lead(request), form.cleaned_data, None
    zips = [file.path for file in values["upload"] if file.sent_name.lower().endswith(".zip")]
    if job := start_rebuilding(zips, lead):
        return redirect("study", job.study.key)
    if ticket := request.POST.get("ticket"):
        upload, sources = resume(ticket, lead)
    else:
        suffixes = tuple(x for importer in importer_classes() for x in importer.folder_suffixes)
        sources = read_received(values["upload"], suffixes)

    key, parameters = study.key if study else "", parameters_in(values)
    found = recognise(
        [(x, ImportOptions()) for x in sources],
        key,
        values.get("stage") or None,
        parameters,
        ProgressReporter(),
    )
    stage_fields = {file.importer.stage_field for file in found}
    stage_key = values.get(stage_fields.pop() if len(stage_fields) == 1 else "stage") or None
    stage = Stage.objects.filter(study=study, key=stage_key, type="form").first()
    settings = stage.protocol.settings if stage else None
    previews = {
        number: Preview(file.contents, f"role-{number}", settings, file.options)
        for number, file in enumerate(found)
        if file.is_plain_table
    }

    error = ""
    if ticket or not previews:
        options = [
            previews[number].confirm(request.POST.dict()) if number in previews else ImportOptions()
            for number in range(len(sources))
        ]
        try:
            dry_run(list(zip(sources, options, strict=True)), key, stage_key, parameters)
        except InputError as refusal:
            if not previews:
                raise
            error = str(refusal)
        else:
            title = f"Bringing in {', '.join(source.name for source in sources[:MAX_FILES])}"
            arguments = {"wishes": list(map(asdict, options)), "stage": stage_key, **parameters}
            upload = upload or save_sources(sources, lead)
            with new_study_transaction():
                study = study or start_study(values["title"], lead)
                job = enqueue_upload(upload, study, "ingest", title, **arguments)
            return redirect("ingested", study.key, job.pk)
    kept = {name: value for name, value in values.items() if name != "upload"}
    kept["ticket"] = (upload or save_sources(sources, lead)).pk
    context = {"study": study, "previews": list(previews.values()), "error": error, "kept": kept}
    return render(
        request, "imports/columns.html", context | {"roles": ROLES, "levels": LEVEL_LABELS}
    )
