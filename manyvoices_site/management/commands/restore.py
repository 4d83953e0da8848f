from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connection

from annotation.crowd import journal
from manyvoices.errors import InputError
from manyvoices.text.strings import counted
from manyvoices_site.backups import restore
from manyvoices_site.backups.replay import ReplaySummary
from projects.commands import FileCommand
from projects.database import installation


class Command(FileCommand):
    help = "Bring back an installation from its backup, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        either = parser.add_mutually_exclusive_group()
        either.add_argument(
            "--overwrite", action="store_true", help="replace the installation that is there"
        )
        either.add_argument("--check", action="store_true", help="only check the file")
        parser.add_argument(
            "--undelete",
            action="append",
            default=[],
            metavar="STUDY",
            help="bring this study back although it was deleted after the backup",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path, replayed = options["file"], None
        try:
            with self.feedback() as feedback:
                if options["check"]:
                    manifest, outcome = restore.check(path, feedback), f"{path} is whole"
                else:
                    manifest, replayed = restore.restore(
                        path, options["overwrite"], feedback, options["undelete"]
                    )
                    outcome = f"Restored into {installation.location()}"
        except DatabaseError as error:
            damaged = connection.vendor == "sqlite" and type(error) is DatabaseError
            advice = ". Move the damaged manyvoices.sqlite3* away, then restore." * damaged
            raise InputError(f"the database cannot be used: {error}{advice}") from error
        self.stdout.write(f"{outcome}: {manifest.summary}.")
        if replayed:
            self._say_what_came_later(replayed)

    def _say_what_came_later(self, replayed: ReplaySummary) -> None:
        if replayed.counts:
            applied = ", ".join(counted(n, kind) for kind, n in sorted(replayed.counts.items()))
            self.stdout.write(f"Applied what happened after the backup: {applied}.")
        for key in replayed.deleted.values():
            self.stdout.write(
                f"Left out {key}, which was deleted after the backup. To bring it back, restore "
                f"again with --overwrite --undelete {key}"
            )
        if replayed.database_knew:
            return
        cause = (
            f"What happened after the backup is known only from {journal.path()}, which lacks "
            "whatever was done on another machine or by a release that kept no journal."
            if replayed.journal_knew
            else "Nothing here knows what happened after the backup."
        )
        self.stdout.write(
            f"{cause} People who withdrew or were erased since may be back, and so may deleted "
            "studies. Bonuses paid since may show as due: compare with the platform before you pay."
        )
        if not replayed.journal_knew:
            self.stdout.write(
                f"If the old home folder has a {journal.path().name}, copy it to {journal.path()} "
                "and restore again with --overwrite before you start the server."
            )
