"""Temporary folders that do not outlast their process, even if it is killed.

They hold exports and uploads, which an erasure must be able to reach. Each process keeps its own
under the home folder, and holds a lock while it lives. One whose lock is free has been abandoned.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout

from projects.database.locks import file_lock

_LOCK = "lock"
# A file with this suffix holds the path of a temporary folder that lies outside the home folder.
_POINTER = ".pointer"


def temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=_own_folder())


@contextmanager
def temporary_folder_in(parent: Path) -> Iterator[Path]:
    """For files that are then renamed into place, which works only within one file system."""
    folder = parent.resolve() / f".manyvoices-{secrets.token_hex(8)}"
    pointer = _own_folder() / f"{folder.name}{_POINTER}"
    pointer.write_bytes(os.fsencode(folder))
    try:
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        pointer.unlink()


def remove_abandoned() -> None:
    """Removes the temporary folders of every process of this installation that has ended."""
    with file_lock(settings.HOME / "locks" / "scratch"):
        abandoned = [x for x in (settings.HOME / "tmp").glob("process-*") if not _in_use(x)]
    for folder in abandoned:
        with suppress(FileNotFoundError):  # Another process is removing it too.
            for pointer in folder.glob(f"*{_POINTER}"):
                elsewhere = Path(os.fsdecode(pointer.read_bytes()))
                if elsewhere.name == pointer.stem:  # The pointer was written whole.
                    shutil.rmtree(elsewhere, ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)


def _in_use(folder: Path) -> bool:
    try:
        with FileLock(folder / _LOCK, blocking=False):
            return False
    except Timeout:
        return True
    except FileNotFoundError:
        return False


def _own_folder() -> Path:
    return _claim(settings.HOME, os.getpid())[0]


@cache
def _claim(home: Path, process: int) -> tuple[Path, BaseFileLock]:
    """The cache keeps the lock held. A forked process has another number, and claims its own."""
    remove_abandoned()
    folder = home / "tmp" / f"process-{process}-{secrets.token_hex(4)}"
    with file_lock(home / "locks" / "scratch"):
        folder.mkdir(mode=0o700, parents=True)
        lock = FileLock(folder / _LOCK, thread_local=False)
        lock.acquire()
    return folder, lock
