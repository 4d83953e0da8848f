"""Starts real processes without waiting each time for the same libraries to be imported."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The variables that configure an installation.
OURS = ("MANYVOICES_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "AWS_")
# Without the last of these, every process would compile the whole project again.
PLAIN_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith((*OURS, "PYTHONDONTWRITEBYTECODE"))
} | {"PYTHONPATH": str(ROOT)}


def start(command, env, cwd, out, err):
    """Forks `python -m MODULE`, unless a variable differs that only a new Python would heed."""
    differences = env.items() ^ PLAIN_ENVIRONMENT.items()
    heeded = all(name.startswith((*OURS, "TMPDIR")) for name, _ in differences)
    if heeded and command[:2] == [sys.executable, "-m"]:
        return Forked(command[2:], env, cwd, out, err)
    return subprocess.Popen(command, env=env, cwd=cwd, stdout=out, stderr=err)


class Forked:
    """A child of the fork server, with the methods of `Popen` that tests use."""

    def __init__(self, arguments, env, cwd, out, err):
        self.args, self.returncode = arguments, None
        self._line, theirs = Pipe()
        with theirs:
            socket.send_fds(_fork_server()[0], [b"."], [x.fileno() for x in (theirs, out, err)])
        self._line.send((arguments, env, cwd))
        self.pid = self._line.recv()

    def poll(self, timeout=0):
        if self.returncode is None and self._line.poll(timeout):
            with self._line:
                self.returncode = self._line.recv()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _fork_server():
    """It ends when this process does, which closes the socket."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", "tests.support.fork_server", str(theirs.fileno())]
        return ours, subprocess.Popen(
            command, env=PLAIN_ENVIRONMENT, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
        )
