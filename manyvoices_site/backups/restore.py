"""Replaces the installation with a backup, or on any error leaves it as it was.

One transaction drops the tables, makes them as they were at the backup, fills them, and migrates
them to this release. It then applies the erasures and payments that are known to have come later.
The files and the secret are put in place just before it commits.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error, OperationalError, connection, transaction
from django.db.models import Model

from annotation.erasure import sqlite_files
from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.version import VERSION
from manyvoices_site.backups import archive, file_swap, replay, rows, schema
from manyvoices_site.backups.archive import Backup, Manifest
from projects.database import installation
from projects.database.advisory_locks import lock_session
from projects.database.locks import file_lock
from projects.database.raw_sql import is_pooled
from projects.database.transactions import named_lock

# How long to wait for a server that has just been stopped to close its connections.
WAIT_SECONDS = 1
_IN_USE = "{} is in use. Stop every server, worker and command that uses it, then restore."

Tables = dict[str, type[Model]]


def check(path: Path, feedback: ProgressReporter) -> Manifest:
    with archive.open_backup(path) as backup:
        _validate(backup, feedback)
        return backup.manifest


def restore(
    path: Path, overwrite: bool, feedback: ProgressReporter, undelete: Collection[str] = ()
) -> tuple[Manifest, replay.ReplaySummary]:
    """`undelete` has the keys of studies that are wanted back although they were deleted."""
    with archive.open_backup(path) as backup:
        tables = _validate(backup, feedback)
        installation.check_sqlite()
        with _exclusive_access():
            changes = file_swap.changes_for(backup, feedback)
            if not overwrite:
                _refuse_losses(changes)
            # After a restore that was cut off, the secret may not be the database's own.
            same_installation = not (changes.secret or installation.restore_marker().exists())
            history = replay.load_history(same_installation, feedback)
            settings.SECRET_KEY = backup.secret()  # A migration may need it for the stored keys.
            with file_swap.swap_files() as swap, transaction.atomic():
                _replace_tables(backup, tables, feedback)
                feedback.progress("Applying what happened after the backup", 0, 1)
                replayed = replay.apply(history, undelete, feedback)
                swap.apply(backup, changes, feedback)
            for name in changes.removed:
                default_storage.delete(name)
            replay.remove_files(replayed)
            installation.restore_marker().unlink()
        sqlite_files.scrub(alone=True)
        return backup.manifest, replayed


def _validate(backup: Backup, feedback: ProgressReporter) -> Tables:
    manifest = backup.manifest
    try:
        tables = schema.tables_of(schema.models_at(manifest.migrations))
    except schema.UnknownMigration as error:
        raise backup.error(
            f"was made by Manyvoices {manifest.version}, with the migration {quoted(str(error))}, "
            f"which {VERSION} does not have. Update Manyvoices."
        ) from None
    expected = {name: sorted(rows.column_types(model)) for name, model in tables.items()}
    found = {name: sorted(table.columns) for name, table in manifest.tables.items()}
    if not expected:
        raise backup.error("is damaged: it names no migrations.")
    for name in sorted({*expected, *found}):
        if expected.get(name) != found.get(name):
            raise backup.error(f"the table {quoted(name)} is not as its migrations make it.")
    backup.check(feedback)
    return tables


def _refuse_losses(changes: file_swap.StorageChanges) -> None:
    beside = settings.HOME / "manyvoices.sqlite3"
    if schema.holds_data():
        what = f"{installation.location()} already holds an installation"
    elif changes.replaced or changes.removed:
        name = min(changes.replaced + changes.removed)
        what = f"the storage holds files that the backup does not, such as {quoted(name, 80)}"
    elif changes.secret and connection.vendor != "sqlite" and beside.exists():
        what = f"{settings.HOME} holds the secret of another installation"
    else:
        return
    raise InputError(
        f"{what}, which would be lost. Restore somewhere new, or back this up and add --overwrite."
    )


def _replace_tables(backup: Backup, tables: Tables, feedback: ProgressReporter) -> None:
    feedback.progress("Making the tables", 0, 1)
    schema.drop()
    schema.migrate(backup.manifest.migrations)
    done, step = 0, "its tables"
    try:
        with rows.keys_checked_after(list(tables)):
            for name, model in tables.items():
                feedback.progress("Filling the tables", done, backup.manifest.rows)
                table, step = backup.manifest.tables[name], f"the table {name}"
                model._base_manager.all()._raw_delete(connection.alias)  # A migration's own rows.
                if rows.load(model, table.columns, backup.lines(name)) != table.rows:
                    raise ValueError(f"it should have {table.rows:,} rows")
                rows.set_last_id(model, table.last_id)
                done += table.rows
            step = "the links between its tables"
    except (Error, ValueError, TypeError, OverflowError, RecursionError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise backup.error(f"{step} cannot be restored: {cause}. Nothing was changed.") from None
    feedback.progress("Migrating", 0, 1)
    schema.migrate()


@contextmanager
def _exclusive_access() -> Iterator[None]:
    """Makes sure that nothing else uses the installation during the restore.

    A running server would keep the old secret, and acknowledge answers that are then lost. One that
    starts meanwhile waits at these locks, before it reads the secret.
    """
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file_lock(settings.HOME / "locks" / "secret"), named_lock("migrations"):
        if connection.vendor == "postgresql":
            _refuse_other_connections()
            yield
            return
        try:
            _lock_sqlite()
            # Django cannot alter tables with keys enforced, nor change that in a transaction.
            connection.disable_constraint_checking()
            yield
        finally:
            connection.close()
        connection.ensure_connection()  # Back to WAL, before two processes try that at once.


def _lock_sqlite() -> None:
    """Leaves WAL mode, which fails if the file is open elsewhere, and also halves the writing."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
            cursor.execute("PRAGMA locking_mode = EXCLUSIVE")
            cursor.execute("PRAGMA journal_mode = DELETE")
    except OperationalError as error:
        if "locked" in str(error):
            raise InputError(_IN_USE.format(installation.location())) from None
        raise


def _refuse_other_connections() -> None:
    others = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
        AND backend_type = 'client backend' AND pid NOT IN (pg_backend_pid(), %s)"""
    if is_pooled():
        # A pooler keeps idle sessions. A server shows by its jobs, which it looks for all the time.
        # What happens in the first wait may be the pooler's own tidying up after us.
        settled = f"transaction_timestamp() + INTERVAL '{WAIT_SECONDS} second'"
        active = f"state IS DISTINCT FROM 'idle' OR state_change > {settled}"
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_sleep(%s)", [3 * WAIT_SECONDS])
            cursor.execute(f"{others} AND ({active})", [lock_session()])
            if not cursor.fetchone():
                return
    else:
        for _ in range(WAIT_SECONDS * 10):
            with connection.cursor() as cursor:
                cursor.execute(others, [lock_session()])
                if not cursor.fetchone():
                    return
            time.sleep(0.1)
    raise InputError(_IN_USE.format(installation.location()))
