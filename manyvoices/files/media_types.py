"""The kinds of picture and sound that items can have, and which of them a name suggests."""

import re
from collections.abc import Sequence

CONTENT_TYPES = {
    **{"jpg": "image/jpeg", "png": "image/png", "webp": "image/webp"},
    **{"mp3": "audio/mpeg", "wav": "audio/wav", "ogg": "audio/ogg", "flac": "audio/flac"},
    **{"m4a": "audio/mp4", "weba": "audio/webm"},
}
_EXTENSIONS = {
    "image": "jpg|jpeg|jfif|png|gif|webp|bmp|tif|tiff|avif|heic|svg",
    "audio": "mp3|wav|ogg|oga|opus|flac|m4a|weba",
}
MEDIA_COLUMNS = ("image", "picture", "photo", "audio", "sound")


def content_type(name: str) -> str:
    return CONTENT_TYPES[name.rpartition(".")[2]]


def file_kind(name: str) -> str:
    """Returns "image" or "audio" for the name of a stored file."""
    return content_type(name).partition("/")[0]


def kind_suggested_by(cell: str) -> str | None:
    """`image` or `audio`, if a cell looks like the name of such a file."""
    ending = cell[-6:].rstrip().lower()
    return next((k for k, x in _EXTENSIONS.items() if re.search(rf"\.({x})$", ending)), None)


def media_kind(column: str, cells: Sequence[str]) -> str | None:
    """Returns `image` or `audio` if most of a column's cells look like names of such files."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    kinds = [kind_suggested_by(cell) for cell in filled]
    for kind in ("image", "audio"):
        if kinds.count(kind) > len(filled) / 2:
            return kind
    files = sum(bool(re.search(r"\w\.\w{2,5}$|^https?://\S+$", cell[-2000:])) for cell in filled)
    if column in MEDIA_COLUMNS and files > len(filled) / 2:
        return "audio" if column in ("audio", "sound") else "image"
    return None
