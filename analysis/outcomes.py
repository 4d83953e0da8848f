"""What a job found, kept beside the exports so that an erasure takes it with them."""

import io
import json
from datetime import UTC, datetime

from django.core.files.storage import default_storage
from django.db.models import Max

from annotation.models import Exclusion
from annotation.records import JSON
from projects.models import Job, Study
from projects.storage import exports_folder, store

OUTCOME = "outcome.json"


def file_of(job: Job, name: str = OUTCOME) -> str:
    return f"{exports_folder(job.study_id)}/{job.pk}/{name}"


def outcome(job: Job) -> JSON | None:
    return read_json(file_of(job)) if job.created > last_removal(job.study) else None


def last_removal(study: Study) -> datetime:
    """When somebody was last erased, or took back their answers. Nothing older may be shown."""
    withdrawals = study.exclusions.filter(scope=Exclusion.Scope.WITHDRAWAL)
    times = withdrawals.aggregate(at=Max("created")), study.annotators.aggregate(at=Max("erased"))
    return max((x["at"] for x in times if x["at"]), default=datetime.min.replace(tzinfo=UTC))


def store_json(name: str, content: JSON) -> None:
    store(name, io.BytesIO(json.dumps(content).encode()))


def read_json(name: str) -> JSON | None:
    try:
        with default_storage.open(name) as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError):  # A write that was cut off leaves a short file.
        return None
