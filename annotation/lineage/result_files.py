"""Keeps computed results as JSON files in storage, so that a page need not compute them again."""

import io
from functools import cache
from typing import Any

from django.core.files.storage import default_storage
from pydantic import TypeAdapter, ValidationError

from manyvoices.records import JSON
from projects.models import Study
from projects.storage.study_files import exports_folder, store
from projects.studies import study_lock

_adapter = cache(TypeAdapter[Any])


def result_path(study_id: int, name: str) -> str:
    """Results lie among the study's exports, because erasing a person removes that folder."""
    return f"{exports_folder(study_id)}/{name}"


def write_result(study: Study, path: str, content: Any, shape: Any = JSON) -> None:
    """Takes the study's lock, so that a study that is being deleted leaves no file behind."""
    with study_lock(study.key):
        if Study.objects.filter(pk=study.pk).exists():
            store(path, io.BytesIO(_adapter(shape).dump_json(content)))


def read_result(path: str, shape: Any = JSON) -> Any:
    """Returns None if the file is missing, is half written, or has another release's shape."""
    try:
        with default_storage.open(path) as file:
            return _adapter(shape).validate_json(file.read())
    except (FileNotFoundError, ValidationError):
        return None
