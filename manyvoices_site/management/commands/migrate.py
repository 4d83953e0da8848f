from django.core.management.commands import migrate
from django.db import DatabaseError

from manyvoices.errors import InputError
from projects.database import installation


class Command(migrate.Command):
    """Django's command, which cannot open SQLite's file until the home folder is there."""

    def run_from_argv(self, argv: list[str]) -> None:
        installation.make_home()
        try:
            super().run_from_argv(argv)
        except DatabaseError as error:
            raise InputError(f"the database cannot be used: {error}") from error
