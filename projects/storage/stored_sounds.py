"""Reads a stored sound without its tags. The first release stored sounds with them."""

import io
from functools import lru_cache

from django.core.files import File
from django.core.files.storage import default_storage

from manyvoices.errors import InputError
from projects.media.sounds import find_tags
from projects.media.sounds.edits import ByteEdit, EditedFile


def open_sound(path: str) -> "File[bytes]":
    file = default_storage.open(path)
    if not (edits := _edits(path, file.size)):
        return file
    edited = EditedFile(file, file.size, edits)
    untagged = File(io.BufferedReader(edited), path.rpartition("/")[2])
    untagged.size = edited.size
    return untagged


@lru_cache(256)
def _edits(path: str, size: int) -> list[ByteEdit]:
    """The edits that remove the tags, cached because a browser asks for a long sound in parts.

    A file is named after its content, so the cache stays valid. The size is in the key because an
    interrupted write leaves a shorter file under the same path.
    """
    with default_storage.open(path) as file:
        try:
            found = find_tags(file.read())
        except InputError:  # It was stored before sounds were checked, and a browser may play it.
            return []
    return found[0] if found else []
