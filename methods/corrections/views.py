"""The download of a study's corrections as M2 files."""

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from analysis.views.format_downloads import visible_stages, zip_download
from methods.corrections.exporters import m2_files
from projects.views.access import membership


@login_required
@require_safe
def m2(request: HttpRequest, key: str) -> FileResponse:
    study = membership(request, key).study
    if not study.stages.filter(type="correction").exists():
        raise Http404("The study corrects no sentences.")
    return zip_download(f"{study.key}-m2.zip", m2_files(visible_stages(study, "correction")))
