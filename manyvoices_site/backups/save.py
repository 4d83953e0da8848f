"""Makes a backup while the server runs. It changes nothing, so it does not migrate either."""

import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import Model, QuerySet
from django.utils import timezone

from annotation.uploads.storage import UPLOADS_FOLDER
from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import counted
from manyvoices.version import VERSION
from manyvoices_site.backups import archive, rows, schema
from manyvoices_site.backups.archive import ArchivedFile, ArchivedTable, Manifest
from manyvoices_site.backups.file_swap import secret_file
from manyvoices_site.environment import given_secret
from projects.database import installation
from projects.database.transactions import read_transaction
from projects.storage.study_files import files_in, study_folder

ATTEMPTS = 5
PAUSE_SECONDS = 1


class _FilesChanged(Exception):
    """Files that the rows refer to were missing, or changed while they were copied."""

    def __init__(self, absent: set[str]) -> None:
        self.absent = absent


def back_up(path: Path, feedback: ProgressReporter) -> Manifest:
    """The storage has no transactions, so the backup starts again if files change meanwhile."""
    installation.refuse_half_restored()
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        raise _no_installation()
    if not (given_secret() or secret_file().exists()):  # Reading the secret would make a new one.
        raise InputError(
            f"{settings.HOME} holds no secret. Give this command the server's MANYVOICES_HOME or "
            "MANYVOICES_SECRET."
        )
    if path.exists() and not (path.is_file() and archive.is_backup(path)):
        raise InputError(f"{path}: exists, and is not a backup. Name a new file.")
    target, absent = path.resolve(), set[str]()
    for _ in range(ATTEMPTS):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.private_file(target) as file, zipfile.ZipFile(file, "w") as zipped:
                return _write(zipped, absent, feedback)
        except _FilesChanged as change:
            absent = change.absent
            time.sleep(PAUSE_SECONDS)
        except OSError as error:
            about = f" ({error.filename})" if error.filename else ""
            raise InputError(
                f"{path}: was not written: {error.strerror or error}{about}."
            ) from None
    raise InputError(f"{path}: was not written, as stored files kept changing. Try again.")


def _write(zipped: zipfile.ZipFile, absent: set[str], feedback: ProgressReporter) -> Manifest:
    with _snapshot():
        created, migrations = timezone.now(), schema.applied_migrations()
        if not migrations:
            raise _no_installation()
        try:
            models = schema.models_at(migrations)
        except schema.UnknownMigration as unknown:
            raise InputError(
                f"a newer Manyvoices than {VERSION} has used this database (it has the migration "
                f"{unknown}). Make the backup with that one."
            ) from None
        files = _write_files(zipped, set(_named_files(models)), absent, feedback)
        tables, every = dict[str, ArchivedTable](), schema.tables_of(models)
        for name, model in every.items():
            feedback.progress("Copying the tables", len(tables), len(every))
            tables[name] = _write_table(zipped, model)
    manifest = Manifest(
        version=VERSION,
        created=created,
        migrations=migrations,
        secret=archive.add(zipped, archive.SECRET, [str(settings.SECRET_KEY).encode()]),
        tables=tables,
        files=files,
    )
    archive.add(zipped, archive.MANIFEST, [manifest.model_dump_json(indent=1).encode()])
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    present = schema.existing_tables()
    with read_transaction():
        if present and connection.vendor == "postgresql":
            # This lock blocks only migrations. A table that one rewrote would look empty here.
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK {schema.sql_names(present)} IN ACCESS SHARE MODE")
        yield


def _write_table(zipped: zipfile.ZipFile, model: type[Model]) -> ArchivedTable:
    counts = []

    def content() -> Iterator[bytes]:
        for count, block in rows.dump(model):
            counts.append(count)
            yield block

    member = archive.add(zipped, archive.table_member(model._meta.db_table), content())
    columns, last_id = list(rows.column_types(model)), rows.last_id(model)
    return ArchivedTable(**member.model_dump(), columns=columns, rows=sum(counts), last_id=last_id)


def _write_files(
    zipped: zipfile.ZipFile, named: set[str], absent_before: set[str], feedback: ProgressReporter
) -> dict[str, ArchivedFile]:
    """Copies the stored files. One that is missing in two attempts was lost before the backup."""
    stored = files_in(archive.STORED)
    present = {name for name in stored if name in named or not name.startswith(UPLOADS_FOLDER)}
    if (absent := named - present) - absent_before:
        raise _FilesChanged(absent)
    files = {}
    for done, name in enumerate(sorted(present)):
        feedback.progress("Copying the stored files", done, len(present))
        if not archive.is_stored_name(name):
            feedback.note(f"Left out {quoted(name)}, which Manyvoices did not store.")
            continue
        try:
            with default_storage.open(name) as file:
                files[name] = archive.add(zipped, archive.file_member(name), archive.blocks(file))
            whole = name not in named or files[name].size == default_storage.size(name)
        except FileNotFoundError:
            whole = name not in named
        if not whole:
            raise _FilesChanged(absent)
    if absent:
        feedback.note(
            f"The storage lacks {counted(len(absent), 'file')} that studies use, so the backup "
            f"does too: {', '.join(sorted(absent)[:3])}{' and more' * (len(absent) > 3)}."
        )
    return files


def _named_files(models: Apps) -> Iterator[str]:
    """The files that rows refer to. Any others, such as cached exports, can be made again."""

    def of_kept_studies(model: str) -> QuerySet[Any]:
        every: QuerySet[Any] = models.get_model("annotation", model)._default_manager.all()
        return every.exclude(stage__study__state="deleting")

    items = of_kept_studies("Item").exclude(media={})
    for study, media in items.values_list("stage__study", "media").iterator():
        yield from (f"{study_folder(study)}/media/{name}" for name in media.values())
    for upload in of_kept_studies("Upload"):
        if not hasattr(upload, "folder"):  # The database has yet to be migrated.
            folder = f"{study_folder(upload.stage.study_id)}/uploads/{upload.pk}"
        elif upload.study_id:
            folder = upload.folder
        else:  # An import that nobody has confirmed is no study's data.
            continue
        yield from (f"{folder}/{number}.zip" for number in range(upload.archives))


def _no_installation() -> InputError:
    return InputError(
        f"there is no installation in {installation.location()} to back up. "
        "Give this command the server's MANYVOICES_HOME and DATABASE_URL."
    )
