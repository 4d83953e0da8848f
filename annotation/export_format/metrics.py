"""`metrics.json`: a study's uploaded scores, and what it checked. Imports no Django."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from manyvoices.errors import InputError
from manyvoices.files.bundles import MAX_UNPACKED, Bundle
from manyvoices.records import JSON

METRICS_FILE = "metrics.json"
# By system, then by input. Scores by item alone are under the system "".
Scores = dict[str, dict[str, float]]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Scoring(_Part):
    """One metric's score for each output."""

    name: str = Field(max_length=200)
    higher_is_better: bool
    scores: Scores
    # For the signature.
    settings: str = ""


class MetricCheckOptions(_Part):
    """The fields of `analysis.metric_checks.requests.MetricCheckRequest`."""

    score: str
    metrics: list[str]
    level: Literal["system", "summary", "global"]
    coefficient: Literal["kendall", "spearman", "pearson"]
    resample: Literal["auto", "both", "systems", "inputs"]
    swap: Literal["auto", "cells", "systems", "inputs"]
    side: Literal["precision", "recall", "f1"]


class Check(_Part):
    order: MetricCheckOptions
    # What each family of metrics that needs a model gave, so that a reviewer need not run it.
    from_models: dict[str, list[Scoring]] = {}


class StoredAlignment(_Part):
    """BERTScore's share for each document of a pyramid study."""

    section: str
    shares: list[tuple[str, float | None]]
    # By document and then by a number for each annotator, the share without their work.
    without: dict[str, dict[str, float | None]] = {}
    settings: JSON
    behind: bool


class Metrics(_Part):
    uploaded: list[Scoring] = []
    # Oldest first.
    checks: list[Check] = []
    alignments: list[StoredAlignment] = []


def read_metrics(files: Bundle) -> Metrics:
    if METRICS_FILE not in files.paths():
        return Metrics()
    try:
        return Metrics.model_validate_json(files.read(METRICS_FILE, MAX_UNPACKED).content)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{part}: " for part in first["loc"])
        raise InputError(f"{METRICS_FILE}: {place}{first['msg']}.") from None
