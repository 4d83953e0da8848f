from pathlib import Path
from typing import Annotated

from analysis.exports.verify import verify
from annotation.export_format.archive import ExportArchive, find_export
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.errors import InputError
from manyvoices.presentation.verification import Verification
from manyvoices.progress import ProgressReporter


@file_command
def verify_here(
    feedback: ProgressReporter, export: Annotated[str, Option("an export's folder or zip", "DIR")]
) -> Verification:
    """Check an export's hashes, and recompute its results from its data.

    This is `manyvoices verify`, which `manyvoices.verify` runs in a process of its own.
    """
    if (files := find_export(Path(export))) is None:
        raise InputError(f"{export}: is no export, as it has no manifest.json.")
    return verify(ExportArchive(files), feedback)
