"""Locks between the threads and processes of one machine. A dead holder's lock is released."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def polled_lock(path: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(path).acquire(poll_interval=0.001):
        yield


if sys.platform == "win32":
    file_lock = polled_lock
else:
    import fcntl

    @contextmanager
    def file_lock(path: Path) -> Iterator[None]:
        """Blocks in the kernel and does not poll, so the next holder starts at once."""
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class FairLock:
    """A lock that its holder cannot take again ahead of someone who is waiting.

    Whoever waits for the lock holds the gate, and everyone must pass the gate first. So a long
    import that writes chunk after chunk lets annotators in between its chunks.
    """

    def __init__(self, path: Path) -> None:
        self._gate, self._lock = path.with_suffix(".gate"), path

    @contextmanager
    def turn(self) -> Iterator[None]:
        lock = file_lock(self._lock)
        with file_lock(self._gate):
            lock.__enter__()
        try:
            yield
        finally:
            lock.__exit__(None, None, None)
