"""A file from a user, whether it came by path or by upload, and its text."""

import codecs
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from manyvoices.errors import InputError

MAX_BYTES = 512 * 2**20

_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes = field(repr=False)

    @classmethod
    def open(cls, path: str | Path, limit: int = MAX_BYTES) -> "Source":
        try:
            with Path(path).open("rb") as file:
                # read(n) reserves n bytes, so it is used only for a large file or a pipe.
                small = 0 < os.fstat(file.fileno()).st_size <= limit
                content = file.read() if small else file.read(min(limit, MAX_BYTES) + 1)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
        if len(content) > limit:
            raise InputError(f"{path}: is larger than the limit of {limit >> 20} MB.")
        return cls(str(path), content)

    @classmethod
    def of(cls, data: "Data", name: str = "the table") -> "Source":
        return data if isinstance(data, Source) else cls.open(os.fspath(data))

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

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
    def _text(self) -> str:
        text = self._decode().lstrip("\ufeff").rstrip("\x1a")
        if "\0" in text:
            raise self.error("is not a text file: it holds NUL characters.")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        # Text copied from a chat or a README comes in a Markdown fence. Lines keep their numbers.
        if (fence := re.match(r"```\w*(?=\n)", text)) and text.rstrip().endswith("\n```"):
            text = text[fence.end() : text.rindex("```")]
        return text

    def _decode(self) -> str:
        encoding = _unicode_encoding(self.content)
        try:
            return self.content.decode(encoding)
        except UnicodeDecodeError as error:
            start = error.start
        line = self.content.count(b"\n", 0, start) + 1
        if encoding == "utf-8" and _is_western(self.content):
            return self.content.decode("cp1252")

        from charset_normalizer import from_bytes

        guess = from_bytes(self.content[max(0, start - 2**16) : start + 2**16]).best()
        looks = f" (it may be {guess.encoding})" if guess else ""
        raise self.error(f"is not valid UTF-8{looks}. Save the file as UTF-8.", f"line {line}")


Data = str | os.PathLike[str] | Source


def _unicode_encoding(content: bytes) -> str:
    for mark, encoding in _BOMS:
        if content.startswith(mark):
            return encoding
    head = content[:200]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > len(head) / 4:
            return encoding
    return "utf-8"


def _is_western(content: bytes) -> bool:
    """Whether this is Windows-1252, in which accented letters stand singly among plain ones.

    Cyrillic, Greek, Arabic and East Asian encodings give long runs of high bytes, and UTF-8 with
    a damaged byte has valid sequences elsewhere. Read as Windows-1252, those would be garbled.
    """
    undefined_or_run = rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}"
    utf_8 = rb"[\xc2\xc3][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}"
    return not re.search(undefined_or_run + b"|" + utf_8, content)
