"""The names of DUCView files: DOCUMENT.pyr and DOCUMENT.SYSTEM.pan.

A further file of the same document and system has ~2, ~3 and so on after the document.
"""

import re
from pathlib import PurePath

from manyvoices.errors import InputError, quoted
from manyvoices.scoring.pyramids.ducview.reader import DucFile
from manyvoices.scoring.pyramids.patterns import matches
from manyvoices.text.strings import digest

_COPY = re.compile(r"~([0-9]{1,6})\Z")
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.I)


def file_name(document: str, system: str | None, copy: int = 1) -> str:
    stem = _safe(document) + (f"~{copy}" if copy > 1 else "")
    return f"{stem}.pyr" if system is None else f"{stem}.{_safe(system)}.pan"


def names_of(file: DucFile, pattern: str = "") -> tuple[str, str]:
    """Returns the document, which may be empty, and for a .pan file the system."""
    document, system = PurePath(file.name).stem, ""
    if file.peer and pattern:
        document, system = _matched(file.name, pattern)
    elif file.peer:
        document, _, system = document.rpartition(".")
    exact = file.extras.document, file.extras.system
    document, system = (
        own if own and _safe(own) == given else given
        for own, given in zip(exact, (_COPY.sub("", document).strip(), system.strip()), strict=True)
    )
    return document, system


def copy_number(file: DucFile) -> int:
    found = _COPY.search(PurePath(file.name).stem)
    return int(found[1]) if found else 1


def _matched(path: str, pattern: str) -> tuple[str, str]:
    """The pattern is tried on the name without its extension, then with it, then on the path."""
    stem, name = PurePath(path).stem, PurePath(path).name
    for text in (stem, name, PurePath(path).as_posix()):
        try:
            found = matches(pattern, text)
        except InputError as error:
            raise InputError(f"--system-pattern: {error}") from None
        for x in found:
            group = "system" if "system" in x.re.groupindex else min(x.re.groups, 1)
            if x[group]:
                folders = 0 if text == stem else len(text) - len(name)
                start, end = (max(at - folders, 0) for at in x.span(group))
                rest = (part.strip("._- ") for part in (stem[:start], stem[end:]))
                return ".".join(filter(None, rest)), x[group]
    raise InputError(f"{path}: --system-pattern {quoted(pattern)} finds no system in its name.")


def _safe(name: str) -> str:
    """Makes a name safe for any file system, and keeps different names different."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:80].strip("_-")
    if plain == name and not _DEVICE.fullmatch(name):
        return name
    return f"{plain}_{digest(name)[:8]}".lstrip("_")
