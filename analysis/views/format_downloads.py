"""What methods need to offer a study's data for download in another tool's format."""

import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import replace

from django.http import FileResponse

from annotation.lineage.snapshots import read_stages
from annotation.privacy.viewers import already_masked, viewer_mask
from manyvoices.records import StudyStage
from projects.database.transactions import read_transaction
from projects.models import Study


def visible_stages(study: Study, first_type: str) -> list[StudyStage]:
    with read_transaction():
        parts = read_stages(study, first_type=first_type)
    if (mask := viewer_mask()) is None:
        return parts
    return [
        replace(
            x, record=mask.record(x.record), drawn_from=x.drawn_from and mask.record(x.drawn_from)
        )
        for x in parts
    ]


def zip_download(name: str, files: Iterable[tuple[str, str]]) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files:
            archive.writestr(path, text)
    file.seek(0)
    return already_masked(FileResponse(file, as_attachment=True, filename=name))
