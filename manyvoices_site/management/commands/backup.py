from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from manyvoices.errors import InputError
from manyvoices_site.backups.save import back_up
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Write the whole installation to one file, while people go on working."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip; an earlier backup there is replaced")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with self.feedback() as feedback:
                manifest = back_up(options["file"], feedback)
        except DatabaseError as error:
            raise InputError(f"the database cannot be used: {error}") from error
        self.stdout.write(f"Wrote {options['file']}: {manifest.summary}.")
        self.stdout.write("It holds the secret and people's identities, so keep it private.")
