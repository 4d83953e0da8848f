"""Downloads in other tools' formats: DUCView's files, and M2."""

import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import replace

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from annotation.lineage.snapshots import read_parts
from annotation.privacy.viewers import already_masked, viewer_mask
from annotation.stages.lifecycle import has_pyramids
from manyvoices.records import StudyStage
from methods.corrections.exporters import m2_files
from methods.pyramids.exporters import ducview_files
from projects.database.transactions import reading
from projects.models import Study
from projects.views.access import membership


@login_required
@require_safe
def ducview(request: HttpRequest, key: str) -> FileResponse:
    study = membership(request, key).study
    if not has_pyramids(study):
        raise Http404("The study has no pyramid that was built from references.")
    return _zipped(f"{study.key}-ducview.zip", ducview_files(_parts(study, "pyramid")))


@login_required
@require_safe
def m2(request: HttpRequest, key: str) -> FileResponse:
    study = membership(request, key).study
    if not study.stages.filter(type="correction").exists():
        raise Http404("The study corrects no sentences.")
    return _zipped(f"{study.key}-m2.zip", m2_files(_parts(study, "correction")))


def _parts(study: Study, first_type: str) -> list[StudyStage]:
    with reading():
        parts = read_parts(study, first_type=first_type)
    if (mask := viewer_mask()) is None:
        return parts
    return [
        replace(
            x, record=mask.record(x.record), drawn_from=x.drawn_from and mask.record(x.drawn_from)
        )
        for x in parts
    ]


def _zipped(name: str, files: Iterable[tuple[str, str]]) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files:
            archive.writestr(path, text)
    file.seek(0)
    return already_masked(FileResponse(file, as_attachment=True, filename=name))
