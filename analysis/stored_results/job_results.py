"""What a job found, kept beside the exports so that an erasure takes it with them."""

import io
import json

from django.core.files.storage import default_storage

from analysis.stored_results.sources import REMOVED, Freshness, Sources
from manyvoices.records import JSON
from projects.models import Job
from projects.storage.study_files import exports_folder, store

OUTCOME = "outcome.json"


def file_of(job: Job, name: str = OUTCOME) -> str:
    return f"{exports_folder(job.study_id)}/{job.pk}/{name}"


def outcome(job: Job) -> tuple[JSON | None, Freshness]:
    """None if it has gone, or if one of its sources was taken out."""
    if (found := read_json(file_of(job))) is None:
        return None, Freshness(taken_out=REMOVED)
    freshness = Sources(job.study).freshness(found.pop("sources", found), job.created)
    return None if freshness.taken_out else found, freshness


def store_json(name: str, content: JSON) -> None:
    store(name, io.BytesIO(json.dumps(content).encode()))


def read_json(name: str) -> JSON | None:
    try:
        with default_storage.open(name) as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError):  # A write that was cut off leaves a short file.
        return None
