"""Searches every byte of a folder and of the database, also inside whatever is compressed."""

import io
import zipfile
import zlib
from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session

from annotation.lineage.snapshots import thaw
from annotation.models import Snapshot


def unpacked(content):
    """The bytes themselves, and those of each zip member and zlib stream in them."""
    yield content
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            yield from unpacked(archive.read(name))
    # This is how a snapshot begins. A deleted one may have lost its end.
    start = -1
    while (start := content.find(b"\x78\x5e", start + 1)) >= 0:
        stream, parts = zlib.decompressobj(), []
        with suppress(zlib.error):
            for at in range(start, min(start + 4096, len(content)), 16):
                parts.append(stream.decompress(content[at : at + 16]))
        yield b"".join(parts)


def found_in(contents, marks):
    """By mark, where it is. Letter case is ignored."""
    places = {}
    for place, content in contents:
        for part in map(bytes.lower, unpacked(content)):
            for mark in marks:
                if mark.lower().encode() in part:
                    places.setdefault(mark, set()).add(place)
    return places


def files_under(*folders):
    """Call it in a process without the database open: closing a file drops SQLite's locks."""
    for path in (x for folder in folders for x in folder.rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError):
            yield path.name, path.name.encode() + path.read_bytes()


def rows():
    for model in apps.get_models():
        for row in model.objects.values():
            for value in row.values():
                binary = isinstance(value, bytes | memoryview)
                yield model.__name__, bytes(value) if binary else str(value).encode()
    for snapshot in Snapshot.objects.all():
        yield "Snapshot", str(thaw(snapshot)).encode()
    for session in Session.objects.all():
        yield "Session", str(session.get_decoded()).encode()


def in_rows(marks):
    return {mark: sorted(places) for mark, places in found_in(rows(), marks).items()}


def in_storage(marks):
    return found_in(files_under(settings.MEDIA_ROOT), marks)
