"""One real server on the test database, for tests that need not start or configure their own."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection

from projects.database.transactions import write_transaction
from projects.models import Job
from tests.support.installation import Installation, eventually, free_port


class Live(Installation):
    """`manyvoices serve` with this process's home and database, so that the ORM sees its data."""

    command_in_process: Callable[..., Any]

    def __init__(self, folder: Path, **variables: str) -> None:
        super().__init__(folder, MANYVOICES_HOME=str(settings.HOME), **variables)
        name = connection.settings_dict["NAME"]
        if connection.vendor == "sqlite":
            (settings.HOME / "manyvoices.sqlite3").unlink(missing_ok=True)
            (settings.HOME / "manyvoices.sqlite3").symlink_to(name)
        else:
            server = urlsplit(os.environ["DATABASE_URL"])
            self.env["DATABASE_URL"] = server._replace(path=f"/{name}").geturl()

    def run(self, *arguments: object) -> str:
        return str(self.command_in_process(*arguments).out)

    def keep_serving(self) -> None:
        if not any(process.poll() is None for process in self._processes):
            self.serve("--processes", "1")

    def stop(self) -> None:
        """The next server takes another port, since this one may not be free at once."""
        self.close()
        self._processes.clear()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def settle(self) -> None:
        """Leaves no job that could write into the next test."""
        with write_transaction():
            Job.objects.filter(state=Job.State.QUEUED).delete()
        eventually(lambda: not Job.objects.filter(state=Job.State.RUNNING).exists())
