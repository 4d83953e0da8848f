import hashlib
import json
import zipfile
from types import SimpleNamespace

import pytest

from tests.support.installation import Installation


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A backup from SQLite, and everything that its installation held."""
    site = Installation(tmp_path_factory.mktemp("made"))
    held = site.call("tests.manyvoices_site.backups.inside", "furnish")
    return SimpleNamespace(path=site.folder / "backup.zip", held=held)


@pytest.fixture
def spoil(made, tmp_path):
    """A copy of the backup after `change(manifest, members)`, by default with hashes to match."""

    def spoil(change, name="spoiled.zip", rehash=True):
        with zipfile.ZipFile(made.path) as archive:
            members = {x: archive.read(x) for x in archive.namelist()}
        manifest = json.loads(members.pop("backup.json"))
        change(manifest, members)
        for table, entry in manifest["tables"].items() if rehash else ():
            content = members[f"tables/{table}.jsonl"]
            entry |= {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member, content in {"backup.json": json.dumps(manifest), **members}.items():
                archive.writestr(member, content)
        return tmp_path / name

    return spoil
