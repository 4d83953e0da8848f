"""A file from a user, whether it came by path, by upload or as a data frame, and its text."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Protocol

from manyvoices.errors import InputError, quoted
from manyvoices.files.datasets import packed_dataset

MAX_BYTES = 512 * 2**20

# Parquet, then Arrow's file format and its stream format.
_COLUMNAR = (b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")
# chardet takes short Western texts for these, in which hardly any file is written today.
_RARE_ENCODINGS = ("mac-iceland", "mac-turkish", "mac-latin2", "mac-greek")


class Frame(Protocol):
    """A data frame of pandas or Polars, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, data: "Data", name: str = "the table") -> "Source":
        """`name` is what messages call data that has no path."""
        if isinstance(data, Source):
            return data
        if isinstance(data, str | os.PathLike):
            return cls.open(Path(data).expanduser() if str(data).startswith("~") else data)

        from manyvoices.files.frames import serialised

        return cls(name, serialised(data, name))

    @classmethod
    def open(cls, path: str | os.PathLike[str], limit: int = MAX_BYTES) -> "Source":
        """A data set's folder is opened as a zip of its tables."""
        name, folder = os.fspath(path), Path(path)
        try:
            if folder.is_dir():
                # A data set has its files within three levels, and this may be a whole home.
                found = (file for depth in range(3) for file in folder.glob("*/" * depth + "*.*"))
                paths = [file.relative_to(folder).as_posix() for file in found if file.is_file()]
                content = packed_dataset(name, paths, lambda x: _read(folder / x, limit), limit)
            else:
                content = _read(folder, limit)
        except OSError as error:
            raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
        if len(content) > limit:
            raise InputError(f"{name}: is larger than the limit of {limit >> 20} MB.")
        return cls(name, content)

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    @property
    def is_zip(self) -> bool:
        return self.content.startswith(b"PK\x03\x04")

    @property
    def is_columnar(self) -> bool:
        return self.content.startswith(_COLUMNAR)

    @property
    def is_binary(self) -> bool:
        """Whether it is a workbook, a zip, Parquet or Arrow, which hold tables but are no text."""
        return self.is_zip or self.is_columnar or self.content.startswith(b"\xd0\xcf\x11\xe0")

    def error(self, cause: str, place: str = "") -> InputError:
        return InputError(f"{self.name}{', ' if place else ''}{place}: {cause}")

    def text(self, blank: bool = False) -> str:
        """The decoded text, with no byte-order mark and with every line ending as \\n.

        A text of nothing but white space is refused, unless `blank` allows it.
        """
        if not self._text or (self._text.isspace() and not blank):
            raise self.error("is empty.")
        return self._text

    @cached_property
    def encoding(self) -> str:
        import chardet

        eras = chardet.EncodingEra
        found = chardet.detect(
            self.content,
            max_bytes=len(self.content) or 1,
            encoding_era=eras.MODERN_WEB | eras.LEGACY_ISO | eras.LEGACY_MAC,
            exclude_encodings=_RARE_ENCODINGS,
        )
        # chardet names no encoding for a short text with a control character in it.
        return found["encoding"] or "utf-8"

    @cached_property
    def utf8(self) -> bytes:
        """The text as Arrow takes it. A carriage return that stands alone is still there."""
        try:
            content = self.content.decode(self.encoding).encode()
        except UnicodeError as error:
            raise self.error(f"is not a text file, or is damaged: {error}.") from None
        content = self.content if content == self.content else content  # One copy is enough.
        if (at := content.find(b"\0")) >= 0:
            line = content.count(b"\n", 0, at) + 1
            raise self.error("is not a text file: it holds NUL characters.", f"line {line}")
        if b"\r" in content:
            content = content.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
        if not content.isascii():
            # Files that were joined end to end have a byte-order mark at the start of each.
            mark = "\ufeff".encode()
            content = content.removeprefix(mark).replace(b"\n" + mark, b"\n")
        content = content.rstrip(b"\x1a")
        # Text copied from a chat or a README comes in a Markdown fence. Lines keep their numbers.
        if (fence := re.match(rb"```\w*(?=\n)", content)) and content.rstrip().endswith(b"\n```"):
            content = content[fence.end() : content.rindex(b"```")]
        return content

    @property
    def encoding_notes(self) -> list[str]:
        """Says how a text that is not in Unicode was read, because that is a guess."""
        if self.encoding.lower().startswith(("ascii", "utf")):
            return []
        word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", self._text)
        remedy = f"If {quoted(word[0] if word else '')} is misspelt, save the file as UTF-8."
        return [f"{self.name}: is not UTF-8, and was read as {self.encoding}. {remedy}"]

    @cached_property
    def _text(self) -> str:
        return self.utf8.decode().replace("\r", "\n")


# What a function of the library takes where its command takes a file.
Data = str | os.PathLike[str] | Frame | Mapping[str, Any] | Sequence[Mapping[str, Any]] | Source


def _read(path: Path, limit: int) -> bytes:
    """Reads at most one byte more than the limit."""
    with path.open("rb") as file:
        # read(n) reserves n bytes, so it is used only for a large file or a pipe.
        small = 0 < os.fstat(file.fileno()).st_size <= limit
        return file.read() if small else file.read(min(limit, MAX_BYTES) + 1)
