import json

import pytest


@pytest.fixture
def ingest(db, run, write):
    """Imports each text or JSON value as a file of one upload, and returns the notes."""

    def ingest(*contents, changed=None, stage=None, study="study"):
        files = [
            write(f"file{n}", x if isinstance(x, str) else json.dumps(x))
            for n, x in enumerate(contents, 1)
        ]
        options = [
            *("--changed-answers", changed) * bool(changed),
            *("--stage", stage) * bool(stage),
        ]
        return run("ingest", *files, "--study", study, *options).err

    return ingest
