"""A study's files in Django's storage. Each study has a folder, which is named after its id."""

import re
from collections.abc import Iterator
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from manyvoices.files.media_types import CONTENT_TYPES, file_kind
from manyvoices.progress import ProgressReporter
from projects.media.item_media import Media
from projects.storage.stored_sounds import open_sound

_NAME = re.compile(rf"[0-9a-f]{{32}}\.({'|'.join(CONTENT_TYPES)})")


def study_folder(study_id: int) -> str:
    return f"studies/{study_id}"


def exports_folder(study_id: int) -> str:
    return f"{study_folder(study_id)}/exports"


def store_media(study_id: int, media: Media, feedback: ProgressReporter) -> None:
    for note in media.notes():
        feedback.note(note)
    files = list(media.files())
    for done, path in enumerate(files):
        feedback.progress("Storing the files", done, len(files))
        name = f"{study_folder(study_id)}/media/{path.name}"
        # A write that was cut off leaves a short file.
        if not default_storage.exists(name) or default_storage.size(name) != path.stat().st_size:
            with path.open("rb") as file:
                store(name, file)


def open_media(study_id: int, name: str) -> "File[bytes]":
    """Raises FileNotFoundError for anything but one of this study's files."""
    if not _NAME.fullmatch(name):
        raise FileNotFoundError(name)
    path = f"{study_folder(study_id)}/media/{name}"
    return open_sound(path) if file_kind(name) == "audio" else default_storage.open(path)


def store(name: str, file: IO[bytes]) -> None:
    default_storage.delete(name)
    try:
        default_storage.save(name, File(file))
    except OSError:
        default_storage.delete(name)  # Half a file is of no use, and the disk may need the room.
        raise


def files_in(folder: str) -> Iterator[str]:
    """The names of the files in this folder and in all folders below it."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from files_in(f"{folder}/{name}")


def remove_folder(folder: str) -> None:
    if hasattr(default_storage, "delete_folder"):  # A bucket can delete in bulk.
        default_storage.delete_folder(folder)
        return
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    for name in folders:
        remove_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)
