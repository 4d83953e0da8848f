"""Puts a backup's files and secret in place, in a way that can be undone until the rows commit."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices_site.backups import archive
from manyvoices_site.backups.archive import Backup
from manyvoices_site.environment import given_secret
from projects.database import installation
from projects.database.disk import sync_file
from projects.storage.study_files import files_in, store
from projects.temporary_folders import temporary_folder


@dataclass(frozen=True)
class StorageChanges:
    """What a backup would do to the storage, and the secret that it would write, if any."""

    added: list[str]
    replaced: list[str]
    removed: list[str]
    secret: str


def secret_file() -> Path:
    return settings.HOME / "secret"


def changes_for(backup: Backup, feedback: ProgressReporter) -> StorageChanges:
    secret = _new_secret(backup)
    wanted, present = backup.manifest.files, set(files_in(archive.STORED))
    replaced, both = [], sorted(present & wanted.keys())
    for done, name in enumerate(both):
        feedback.progress("Comparing the stored files", done, len(both))
        with default_storage.open(name) as file:
            if archive.checksum(archive.blocks(file)) != wanted[name]:
                replaced.append(name)
    return StorageChanges(
        sorted(wanted.keys() - present), replaced, sorted(present - set(both)), secret
    )


def _new_secret(backup: Backup) -> str:
    secret = backup.secret()
    if given := given_secret():
        if given != secret:
            raise InputError(
                "MANYVOICES_SECRET is not the backup's secret, without which annotators' cookies "
                "and the stored keys are void. Unset it, or set it to what this prints: "
                f"unzip -p {backup.path} {archive.SECRET}"
            )
        return ""
    kept = secret_file().read_bytes().strip() if secret_file().exists() else b""
    return "" if kept == secret.encode() else secret


@contextmanager
def swap_files() -> Iterator["FileSwap"]:
    """Wrap the restore's transaction in this. If that is rolled back, so are the files."""
    with temporary_folder() as folder, ExitStack() as undo:
        swap = FileSwap(Path(folder), undo)
        try:
            yield swap
        except BaseException as error:
            # After Ctrl-C or a lost connection the commit may have happened, so keep the marker.
            refused = isinstance(error, DatabaseError) and connection.is_usable()
            if swap.applied and not refused:
                undo.pop_all()
            raise
        undo.pop_all()


class FileSwap:
    def __init__(self, folder: Path, undo: ExitStack) -> None:
        self._folder, self._undo = folder, undo
        self._intact, self.applied = True, False

    def apply(self, backup: Backup, changes: StorageChanges, feedback: ProgressReporter) -> None:
        """New files go first, so a kill during that step leaves the old installation whole."""
        total = len(changes.added) + len(changes.replaced)
        for done, name in enumerate(changes.added):
            feedback.progress("Storing the files", done, total)
            self._undo.callback(default_storage.delete, name)
            self._store(backup, name)

        if not (mark := installation.restore_marker()).exists():
            self._undo.callback(self._unmark)
            with archive.private_file(mark):
                pass
        for done, name in enumerate(changes.replaced, len(changes.added)):
            feedback.progress("Storing the files", done, total)
            with default_storage.open(name) as old, (self._folder / str(done)).open("wb") as copy:
                shutil.copyfileobj(old, copy)
            self._undo.callback(self._put_back, self._folder / str(done), name)
            self._store(backup, name)
        if changes.secret:
            if secret_file().exists():
                kept = Path(shutil.copy2(secret_file(), self._folder))
                self._undo.callback(kept.replace, secret_file())
            else:
                self._undo.callback(secret_file().unlink, missing_ok=True)
            with archive.private_file(secret_file()) as file:
                file.write(changes.secret.encode())
        self.applied = True

    def _store(self, backup: Backup, name: str) -> None:
        with backup.open(archive.file_member(name)) as file:
            store(name, file)
        # The rows must not reach the disk before the files that they name. A bucket has no path.
        with suppress(NotImplementedError), Path(default_storage.path(name)).open("r+b") as stored:
            sync_file(stored.fileno())

    def _unmark(self) -> None:
        if self._intact:
            installation.restore_marker().unlink(missing_ok=True)

    def _put_back(self, copy: Path, name: str) -> None:
        intact, self._intact = self._intact, False
        with copy.open("rb") as file:
            store(name, file)
        copy.unlink()
        self._intact = intact
