"""The download of a study's pyramids and markings in DUCView's format."""

import tempfile
import zipfile

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from analysis.pyramids.ducview import ducview_files
from annotation.stages import has_pyramids
from projects.transactions import reading
from projects.views.access import membership


@login_required
@require_safe
def download(request: HttpRequest, key: str) -> FileResponse:
    study = membership(request, key).study
    if not has_pyramids(study):
        raise Http404("The study has no pyramid that was built from references.")
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with reading(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in ducview_files(study):
            archive.writestr(name, text)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{study.key}-ducview.zip")
