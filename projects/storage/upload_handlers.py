"""Writes each uploaded file to disk and closes it, so thousands do not exhaust the file handles."""

import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

from manyvoices.files.source import MAX_BYTES, Source
from manyvoices.text.strings import storable
from projects.temporary_folders import temporary_folder


class ClosedUpload(UploadedFile):
    """An uploaded file. It refers to its temporary folder, to keep that from being removed."""

    def __init__(self, folder: object, path: Path, sent_name: str, size: int) -> None:
        super().__init__(None, "upload", size=size)
        self._folder, self.path = folder, path
        # Django cuts a name at its last slash, so the page's script sends folders %-encoded.
        name = unquote(sent_name) if "%2F" in sent_name else sent_name
        self.sent_name = name[-500:] if storable(name) else "upload"

    def source(self) -> Source:
        if self.size and self.size > MAX_BYTES:
            raise Source(self.sent_name, b"").error(
                f"is larger than the limit of {MAX_BYTES >> 20} MB."
            )
        return Source(self.sent_name, self.path.read_bytes())

    def close(self) -> None:
        self.path.unlink(missing_ok=True)


class DiskUploadHandler(FileUploadHandler):
    _file: IO[bytes]

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return temporary_folder()

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        descriptor, name = tempfile.mkstemp(dir=self._folder.name)
        self._path, self._file = Path(name), os.fdopen(descriptor, "wb")

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._file.write(raw_data)

    def file_complete(self, file_size: int) -> ClosedUpload:
        self._file.close()
        return ClosedUpload(self._folder, self._path, self.file_name or "upload", file_size)
