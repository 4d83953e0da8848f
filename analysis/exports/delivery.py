"""Puts an export where it was asked for: in a folder, or in a zip."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from annotation.export_format.archive import ExportArchive, find_export
from manyvoices.errors import InputError, listed
from projects.temporary_folders import temporary_folder_in


def write_zip(folder: Path, file: IO[bytes] | Path) -> None:
    """Stores no timestamps, so that the same files always make the same zip."""
    with zipfile.ZipFile(file, "w") as archive:
        for path in _files(folder):
            entry = zipfile.ZipInfo(path.as_posix())
            entry.compress_type, entry.file_size = (
                zipfile.ZIP_DEFLATED,
                (folder / path).stat().st_size,
            )
            entry.external_attr = 0o644 << 16
            with (folder / path).open("rb") as content, archive.open(entry, "w") as packed:
                shutil.copyfileobj(content, packed)


@contextmanager
def export_destination(target: Path) -> Iterator[Path]:
    """Yields a folder to fill. Its files then replace an earlier export's, but never others."""
    zipped = target.suffix.lower() == ".zip" and not target.is_dir()
    if target.exists() and not (zipped or target.is_dir()):
        raise InputError(f"{target}: is a file, not a folder.")
    beside = target.resolve().parent if zipped else target
    beside.mkdir(parents=True, exist_ok=True)
    with temporary_folder_in(beside) as work:
        (folder := work / "files").mkdir()
        yield folder
        if zipped:
            write_zip(folder, work / "all.zip")
            (work / "all.zip").replace(target)
        else:
            _move(folder, target)


def _move(folder: Path, target: Path) -> None:
    earlier, new = set[Path](), _files(folder)
    with suppress(InputError):
        if files := find_export(target):
            listing = {*ExportArchive(files).hashes, "manifest.json"}
            earlier = {Path(path) for path in files.paths() if path in listing}
    if others := [str(x) for x in new if x not in earlier and (target / x).exists()]:
        raise InputError(
            f"{target}: already has {listed(others)}, which no export made. Choose another folder."
        )
    for path in earlier.difference(new):
        (target / path).unlink()
        for parent in path.parents[:-1]:
            with suppress(OSError):
                (target / parent).rmdir()
    for path in sorted(new, key=lambda x: x.name == "manifest.json"):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).replace(target / path)


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
