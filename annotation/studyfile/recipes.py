"""The ready studies in examples/."""

import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from annotation.studyfile.reader import StudyPlan, read_study
from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.files.source import Source
from manyvoices.files.yamlfile import read_yaml
from manyvoices.progress import ProgressReporter

# As New study offers them, each with its title.
SHELVES = {
    "Ask about your items": {
        "creativity": "Creativity ratings",
        "labelling": "Labelling",
        "crowd": "Crowd study",
        "codebook": "Codebook coding",
    },
    "Build a benchmark": {
        "commonsense": "Commonsense answers",
        "explanations": "Explanations",
        "twins": "Twin sentences",
        "word-groups": "Word grouping",
    },
    "Judge systems' outputs": {
        "preference": "Preferences",
        "pyramid": "Pyramids",
        "qa": "QAEval",
        "closest-gold": "Closest gold",
    },
}


def names() -> list[str]:
    return sorted(path.parent.name for path in settings.EXAMPLES.glob("*/study.yaml"))


def shelves() -> dict[str, dict[str, str]]:
    """Every recipe. One that `SHELVES` does not place comes last, under its folder's name."""
    placed = {name for shelf in SHELVES.values() for name in shelf}
    others = {x: x.replace("-", " ").capitalize() for x in names() if x not in placed}
    return SHELVES | ({"More": others} if others else {})


def plan(name: str, with_examples: bool = True) -> StudyPlan:
    return read_study(_folder(name), ProgressReporter(), with_examples)


@cache
def placeholders() -> dict[str, list[str]]:
    """The recipes' question keys and definitions, which go when a lead types over their text."""
    entries = [
        entry
        for name in names()
        for entry in _mappings(read_yaml(Source.open(_folder(name) / "study.yaml")).value)
    ]
    return {
        "keys": sorted({x["key"] for x in entries if "key" in x and "prompt" in x}),
        "definitions": sorted({x["definition"] for x in entries if "definition" in x}),
    }


def _mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _mappings(part)


def copy(name: str, target: Path) -> None:
    """Overwrites nothing."""
    folder = _folder(name)
    if target.exists() and not target.is_dir():
        raise InputError(f"{target}: is a file, not a folder.")
    for path in folder.iterdir():
        if (target / path.name).exists():
            raise InputError(f"{target / path.name}: already exists. Choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, target / path.name)


def _folder(name: str) -> Path:
    if name not in names():
        raise InputError(f"there is no recipe {quoted(name)}. {suggestion(name, names())}")
    return settings.EXAMPLES / name
