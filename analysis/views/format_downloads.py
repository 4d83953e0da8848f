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
    """The chains that begin with a stage of this type, masked if the member is a viewer."""
    with read_transaction():
        stages = read_stages(study, first_type=first_type)
    if (mask := viewer_mask()) is None:
        return stages
    return [
        replace(
            stage,
            record=mask.record(stage.record),
            drawn_from=stage.drawn_from and mask.record(stage.drawn_from),
        )
        for stage in stages
    ]


def zip_download(name: str, files: Iterable[tuple[str, str]]) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files:
            archive.writestr(path, text)
    file.seek(0)
    return already_masked(FileResponse(file, as_attachment=True, filename=name))
