import json

import pytest

from annotation.models import Stage
from tests.support.preferences import TABLE


@pytest.fixture
def make(db, run, write):
    def make(table=TABLE, opened=True, **keys):
        write("outputs.csv", "\n".join(["input,system,output", *map(",".join, table)]))
        stages = [
            {"key": "outputs", "type": "outputs", "items": "outputs.csv"},
            {"key": "pairs", "type": "pairwise", "per_item": 2} | keys,
        ]
        file = write("study.yaml", json.dumps({"study": "study", "stages": stages}))
        make.output = run("load", file, *["--open"] * opened)
        return Stage.objects.get(key="pairs")

    return make
