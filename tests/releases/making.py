"""Makes this release's fixtures: `python -m tests.releases.making`. All their data is made up."""

import argparse
import json
import shutil
import sqlite3
import tarfile
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from PIL import Image

from manyvoices.version import VERSION
from tests.support.installation import ROOT, Installation


def make(target: Path, work: Path) -> None:
    for recipe in ROOT.glob("methods/*/recipes/*"):
        shutil.copytree(recipe, work / "studies" / recipe.name)
    for path in (work / "studies").rglob("*.png"):
        with Image.open(path) as image:
            image.convert("RGB").resize((16, 12)).save(path)
    site = Installation(work, MANYVOICES_EMBEDDINGS="no-such-model")
    expected = site.call("tests.releases.contents", "furnish")
    site.run("backup", "backup.zip")
    with closing(sqlite3.connect(work / "home" / "manyvoices.sqlite3")) as database:
        database.execute("VACUUM")
    shutil.rmtree(work / "home" / "locks")
    _refuse_paths(work)

    target.mkdir(exist_ok=True)
    with tarfile.open(target / "folders.tar.xz", "w:xz", preset=9) as packed:
        for name in ("home", "studies"):
            packed.add(work / name, name, filter=_ownerless)
    for name in ("backup.zip", "export.zip"):
        shutil.copyfile(work / name, target / name)
    (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n", "utf-8")


def _ownerless(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


def _refuse_paths(work: Path) -> None:
    contents = {str(x): x.read_bytes() for x in work.rglob("*") if x.is_file()}
    for path in work.rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            contents |= {f"{path}/{x}": archive.read(x) for x in archive.namelist()}
    for name, content in contents.items():
        for folder in (work, ROOT, Path.home(), tempfile.gettempdir()):
            if f"{folder}/".encode() in content:
                raise SystemExit(f"{name} holds the path {folder}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="for a version not yet released")
    target = Path(__file__).parent / VERSION
    if not parser.parse_args().replace and target.exists():
        raise SystemExit(f"{target} exists. Raise the version, or if it is unreleased: --replace")
    with tempfile.TemporaryDirectory() as work:
        make(target, Path(work).resolve())
    print(f"Wrote {target}: {sum(x.stat().st_size for x in target.iterdir()) // 1000:,} kB")


if __name__ == "__main__":
    main()
