"""Puts files on the disk for good, and finds out whether the disk has room."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

# FULL syncs the log at every commit, so an acknowledged answer is on disk. On macOS an ordinary
# sync stops at the drive's cache, and `fullfsync` goes past it. Other systems ignore that.
SQLITE_SYNC = "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
# Enough for several answers.
PROBE_BYTES = 2**18


def sync_file(descriptor: int) -> None:
    """Returns once what was written to the file would outlast a power cut."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network share cannot do more than the ordinary sync.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def has_room(folder: Path) -> bool:
    """Writes a file, since the free space says nothing of a quota or of a read-only disk."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(PROBE_BYTES))
    except OSError:
        return False
    return True
