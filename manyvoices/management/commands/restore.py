from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connection

from manyvoices.backups import restoring
from projects import installation
from projects.commands import FileCommand
from projects.errors import InputError


class Command(FileCommand):
    help = "Bring back an installation from its backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        either = parser.add_mutually_exclusive_group()
        either.add_argument(
            "--overwrite", action="store_true", help="replace the installation that is there"
        )
        either.add_argument("--check", action="store_true", help="only check the file")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"]
        try:
            with self.feedback() as feedback:
                if options["check"]:
                    manifest, outcome = restoring.check(path, feedback), f"{path} is whole"
                else:
                    manifest = restoring.restore(path, options["overwrite"], feedback)
                    outcome = f"Restored into {installation.place()}"
        except DatabaseError as error:
            damaged = connection.vendor == "sqlite" and type(error) is DatabaseError
            advice = ". Move the damaged manyvoices.sqlite3* away, then restore." * damaged
            raise InputError(f"the database cannot be used: {error}{advice}") from error
        self.stdout.write(f"{outcome}: {manifest.summary}.")
