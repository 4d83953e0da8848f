"""Opens an export, as a folder or a zip, and checks its files."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from annotation.export_format.schema import ADDED_COLUMNS, FORMAT, MANIFEST, TABLES, ExportColumn
from manyvoices.errors import InputError, quoted
from manyvoices.files.bundles import MAX_UNPACKED, Archive, Bundle, Folder, path_parts
from manyvoices.records import JSON
from manyvoices.text.strings import digest, storable
from projects.format_versions import format_problem

_TYPES: dict[str, tuple[type, ...]] = {
    **{"text": (str,), "time": (str,), "integer": (int,), "number": (int, float)},
    **{"boolean": (bool,), "json": (dict, list, str, int, float)},
}
_OBJECTS = ("fields", "media", "expected", "attributes", "settings")


def find_export(place: Path | Archive) -> Bundle | None:
    """The export's files, if `place` is an export's folder, zip or manifest."""
    if isinstance(place, Path):
        place = place.parent if place.name == MANIFEST and place.is_file() else place
        if place.is_dir():
            return Folder(place) if (place / MANIFEST).is_file() else None
        if not (place.is_file() and zipfile.is_zipfile(place)):
            return None
        place = Archive.open(place)
    found = [PurePosixPath(path) for path in place.paths() if PurePosixPath(path).name == MANIFEST]
    return place.within(str(min(found, key=lambda x: len(x.parts)).parent)) if found else None


class ExportArchive:
    def __init__(self, files: Bundle) -> None:
        self.files = files
        manifest = self.document(MANIFEST)
        hashes = manifest.get("files")
        ours = manifest.get("program") == "manyvoices" and type(manifest.get("format")) is int
        if ours and (problem := format_problem(manifest["format"], FORMAT)):
            raise InputError(f"{MANIFEST}: {problem}")
        if not (ours and isinstance(hashes, dict)):
            raise InputError(f"{MANIFEST} in {files.name} is not that of a Manyvoices export.")
        self.manifest, self.hashes = manifest, hashes
        self.digest = digest(hashes)

    def content(self, name: str) -> bytes:
        return self.files.read(name, MAX_UNPACKED).content

    def document(self, name: str) -> JSON:
        if not isinstance(value := _parsed(self.content(name), name), dict):
            raise InputError(f"{name}: is not a JSON object.")
        return value

    def differences(self) -> list[str]:
        """The files that are not as the manifest says."""
        present, found = set(self.files.paths()), []
        for name, expected in self.hashes.items():
            if "/".join(path_parts(name)) not in present:
                found.append(f"{name}: is missing.")
            elif hashlib.sha256(self.content(name)).hexdigest() != expected:
                found.append(f"{name}: differs from its hash in the manifest.")
        return found

    def unlisted(self) -> list[str]:
        return sorted(set(self.files.paths()) - {*self.hashes, MANIFEST})


def read_rows(files: Bundle, table: str) -> Iterator[JSON]:
    name, columns = f"{table}.jsonl", TABLES[table].columns
    allowed = [(column, column.name, _types(column)) for column in columns]
    added = ADDED_COLUMNS.get(table, {}).items()
    times = [column.name for column in columns if column.type == "time"]
    for number, line in enumerate(files.read(name, MAX_UNPACKED).content.splitlines(), 1):
        if not line.strip():
            continue
        if not isinstance(row := _parsed(line, f"{name}, line {number}"), dict):
            raise InputError(f"{name}, line {number}: is not a JSON object.")
        for key, value in added:
            row.setdefault(key, value)
        for column, key, types in allowed:
            if type(row.get(key, ...)) not in types:
                raise InputError(f"{name}, line {number}: {_misfit(column, row)}")
        for key in times:
            if row[key] is not None and not _is_time(row[key]):
                cause = f"{key!r} is {quoted(row[key])}, and not a time with its zone."
                raise InputError(f"{name}, line {number}: {cause}")
        yield row


def _is_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False


def _types(column: ExportColumn) -> tuple[type, ...]:
    own = (dict,) if column.name in _OBJECTS else _TYPES[column.type]
    return (*own, *[type(None)] * column.nullable)


def _misfit(column: ExportColumn, row: JSON) -> str:
    if column.name not in row:
        return f"has no {column.name!r}."
    wanted = "a JSON object" if column.name in _OBJECTS else f"of the type {column.type}"
    return f"{column.name!r} is {quoted(row[column.name])}, and not {wanted}."


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is no number")


_DECODER = json.JSONDecoder(parse_constant=_no_constant)


def _parsed(content: bytes, place: str) -> Any:
    try:
        value = _DECODER.decode(
            text := content.decode("utf-8-sig" if content[:1] > b"~" else "utf-8")
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not JSON in UTF-8 ({error}).") from None
    if "\\u" in text and not storable(value):
        raise InputError(f"{place}: holds a NUL or half of a Unicode surrogate pair.")
    return value
