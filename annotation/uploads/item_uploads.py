"""Files that a lead drops on a page: sorted into a table and its media, and kept until used."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.utils import timezone

from annotation.models import Stage, Upload
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.capabilities import ReadsTable
from annotation.tasktypes.tabular import TabularTask
from manyvoices.errors import InputError, listed
from manyvoices.files.bundles import Archive, is_litter, parts_of
from manyvoices.files.source import Source
from manyvoices.tables.reader import Row, Table, is_table_name
from projects.database.transactions import write_transaction
from projects.media.item_media import kind_suggested_by
from projects.storage.study_files import remove_folder, store, study_folder
from projects.storage.upload_handlers import ClosedUpload
from projects.temporary_folders import temporary_folder

KEPT_FOR = timedelta(days=7)
NAME = "the files that you sent"


@dataclass(frozen=True)
class Delivery:
    source: Source | None
    files: Archive

    def table(self, task_type: TaskType[Any, Any]) -> Table:
        if self.source:
            return ReadsTable.of(task_type).read_table(self.source)
        kinds = {x: kind for x in self.files.paths() if (kind := kind_suggested_by(x))}
        if not kinds or not isinstance(task_type, TabularTask):
            raise InputError("There is no table among these files: CSV, TSV, xlsx, ods or JSON.")
        blank = dict.fromkeys(sorted(set(kinds.values())), "")
        rows = [Row(path, {"id": path} | blank | {kind: path}) for path, kind in kinds.items()]
        return Table("The list of files", ["id", *blank], rows)


@contextmanager
def zipped(received: Sequence[ClosedUpload]) -> Iterator[list[Path]]:
    """The zips among the files, and one more that holds all the others."""
    zips = [file for file in received if file.sent_name.lower().endswith(".zip")]
    with temporary_folder() as folder:
        with zipfile.ZipFile(loose := Path(folder, "loose.zip"), "w") as archive:
            names: set[str] = set()
            for file in received:
                name = "/".join(parts_of(file.sent_name))
                if name in names:
                    raise InputError(f"Two files are called {name}. Send them in their folders.")
                names.add(name)
                if name and file not in zips and not is_litter(name):
                    archive.write(file.path, name)
        for file in zips:
            Archive(file.sent_name, [file.path])  # So that an error names the zip.
        yield [loose, *(file.path for file in zips)]


def sort_out(zips: Sequence[Path]) -> Delivery:
    """A table that came loose wins over any in a zip."""
    files = Archive(NAME, zips)
    for paths in (Archive(NAME, zips[:1]).paths(), files.paths()):
        tables = [path for path in paths if is_table_name(path)]
        tables = [path for path in tables if not path.lower().endswith(".txt")] or tables
        if len(tables) > 1:
            raise InputError(f"There are several tables: {listed(tables)}. Send one at a time.")
        if tables:
            return Delivery(files.read(tables[0]), files)
    return Delivery(None, files)


def keep(stage: Stage, received: Sequence[ClosedUpload], replaces: bool) -> Upload:
    """Refuses files whose table cannot be read."""
    for old in Upload.objects.filter(created__lt=timezone.now() - KEPT_FOR):
        discard(old)
    with zipped(received) as zips:
        delivery = sort_out(zips)
        delivery.table(stage.task_type)
        with write_transaction():
            name = delivery.source.name if delivery.source else ""
            upload = stage.uploads.create(table_name=name, archives=len(zips), replaces=replaces)
        for number, path in enumerate(zips):
            with path.open("rb") as file:
                store(f"{_folder(upload)}/{number}.zip", file)
    return upload


@contextmanager
def opened(upload: Upload) -> Iterator[Delivery]:
    with ExitStack() as stack:
        names = [f"{_folder(upload)}/{number}.zip" for number in range(upload.archives)]
        files = Archive(NAME, [stack.enter_context(default_storage.open(x)) for x in names])
        yield Delivery(files.read(upload.table_name) if upload.table_name else None, files)


def discard(upload: Upload) -> None:
    folder = _folder(upload)
    with write_transaction():
        upload.delete()
    remove_folder(folder)


def _folder(upload: Upload) -> str:
    return f"{study_folder(upload.stage.study_id)}/uploads/{upload.pk}"
