"""Creates the home folder and the database on first use, and migrates the database."""

import sqlite3
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from manyvoices.errors import InputError
from projects.database.locks import file_lock
from projects.database.transactions import named_lock


def prepare() -> None:
    check_sqlite()
    make_home()
    # Two processes that both switch a new SQLite file to WAL would refuse each other.
    with file_lock(settings.HOME / "locks" / "connect"):
        connection.ensure_connection()
    with named_lock("migrations"):
        refuse_half_restored()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def make_home() -> None:
    try:
        str(settings.SECRET_KEY)  # Reading the secret makes the folder and the secret.
    except OSError as error:
        raise InputError(
            f"cannot keep data in {settings.HOME}: {error.strerror}. "
            "Set MANYVOICES_HOME to a folder that you can write to."
        ) from None


def check_sqlite() -> None:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < (3, 35):
        raise InputError(f"SQLite 3.35 or later is needed; Python has {sqlite3.sqlite_version}.")


def location() -> str:
    """Where the database is, for a message."""
    name = connection.settings_dict["NAME"]
    return str(settings.HOME) if connection.vendor == "sqlite" else f"the database {name!r}"


def restore_marker() -> Path:
    """This file exists while a restore is under way, when rows, files and secret may not match."""
    return Path(settings.HOME, "restoring")


def refuse_half_restored() -> None:
    if restore_marker().exists():
        raise InputError(
            f"a restore into {settings.HOME} has not finished. If it was cut off, run it again: "
            "manyvoices restore FILE --overwrite"
        )
