import json
import subprocess
import sys
from os import PathLike
from pathlib import Path
from typing import Annotated

import manyvoices
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.errors import InputError
from manyvoices.presentation.verification import Verification
from manyvoices.progress import ProgressReporter

# The first argument is the folder of our packages, which must come before the caller's own.
_PROGRAM = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from manyvoices_site.cli import main; main()"
)


@file_command
def verify(
    feedback: ProgressReporter,
    export: Annotated[str | PathLike[str], Option("an export's folder or zip")],
) -> Verification:
    """Check an export's hashes, and recompute its results from its data.

    Raises an `InputError` that lists the differences, if there are any. The work is done in a
    child process, because it needs the packages `analysis`, `annotation` and `methods`, whose
    names a researcher's own modules often have.
    """
    packages = Path(manyvoices.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM, packages, "verify", "--json", "--", export],
        capture_output=True,
        encoding="utf-8",
    )
    warnings, failed, error = f"\n{done.stderr}".partition("\nError: ")
    if done.returncode:
        raise InputError(error.strip()) if failed else RuntimeError(done.stderr)
    for note in warnings.split("\nWarning: ")[1:]:
        feedback.note(note.strip())
    found = json.loads(done.stdout)
    rows = {name: list(map(tuple, found[name])) for name in ("withheld", "corrected")}
    return Verification(**found | rows)
