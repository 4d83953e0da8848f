"""Recipes: the ready-made study files that the installed methods offer, and a blank one."""

import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from annotation.studyfile.reader import StudyPlan, read_study
from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.files.source import Source
from manyvoices.files.yamlfile import read_yaml
from manyvoices.method import Recipe
from manyvoices.progress import ProgressReporter
from manyvoices.registry import folder_of, installed_methods

# The core's own recipe. Its file has one small stage, and New study leaves even that out.
BLANK = Recipe("blank", "Blank", "Design your own")


@cache
def _offered() -> dict[str, tuple[Recipe, Path]]:
    """Each recipe and its folder, by name."""
    methods = installed_methods()
    return {
        recipe.name: (recipe, folder_of(name) / "recipes" / recipe.name)
        for name, method in methods.items()
        for recipe in method.recipes
        if methods.keys() >= set(recipe.needs)
    } | {BLANK.name: (BLANK, Path(__file__).with_name(BLANK.name))}


def names() -> list[str]:
    return sorted(_offered())


def groups() -> dict[str, dict[str, str]]:
    """The recipes' titles by their names, under the headings of the New study page."""
    grouped: dict[str, dict[str, str]] = {}
    for recipe, _ in _offered().values():
        grouped.setdefault(recipe.group, {})[recipe.name] = recipe.title
    return grouped


def plan(name: str, with_examples: bool = True) -> StudyPlan:
    return read_study(folder(name), ProgressReporter(), with_examples)


@cache
def placeholders() -> dict[str, list[str]]:
    """The recipes' question keys and definitions. The builder clears them if their text changes."""
    entries = [
        entry
        for name in names()
        for entry in _mappings(read_yaml(Source.open(folder(name) / "study.yaml")).value)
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
    """Copies the recipe's files into a folder, and refuses to overwrite any."""
    source = folder(name)
    if target.exists() and not target.is_dir():
        raise InputError(f"{target}: is a file, not a folder.")
    for path in source.iterdir():
        if (target / path.name).exists():
            raise InputError(f"{target / path.name}: already exists. Choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, target / path.name)


def folder(name: str) -> Path:
    if name not in names():
        raise InputError(f"there is no recipe {quoted(name)}. {suggestion(name, names())}")
    return _offered()[name][1]
