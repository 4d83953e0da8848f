"""Exports that a job makes for a page or the API, kept in storage until newer ones replace them."""

from dataclasses import asdict, replace
from pathlib import Path

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from analysis.exports.delivery import write_zip
from analysis.exports.export import export_study
from analysis.exports.options import ExportOptions
from analysis.exports.parquet_xlsx import check_formats
from analysis.stored_results.job_results import file_of, outcome, store_json
from analysis.stored_results.metric_checks import reported_checks
from analysis.stored_results.sources import Freshness, Sources
from annotation.lineage.orphans import trace_study
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.strings import digest
from methods.pyramids import bertscore_job
from projects import audit
from projects.jobs.queue import enqueue
from projects.models import Job, Membership, Study
from projects.storage.study_files import exports_folder, remove_folder, store
from projects.studies import study_lock
from projects.temporary_folders import temporary_folder

KEPT = 3
ZIP, REPORT = "export.zip", "report.html"


def order(member: Membership, options: ExportOptions) -> Job:
    if options.attributes and not member.is_owner:
        raise PermissionDenied("Only an owner can release each annotator's attributes.")
    check_formats(options.formats)
    detail = ", with each annotator's attributes" * options.attributes
    audit.record(member.study_id, f"Asked for an export{detail}.")
    title = "Writing the tables" if options.data_only else "Making the export"
    return enqueue(member.study, "export", title, options=options.model_dump())


def exports(study: Study, data_only: bool) -> QuerySet[Job]:
    """The jobs of one sort, so that the tables never displace an export for a paper."""
    return study.jobs.filter(kind="export", arguments__options__data_only=data_only).order_by("pk")


def make(job: Job, feedback: ProgressReporter) -> None:
    """Under the study's lock, so that an erasure cannot come between reading and storing."""
    study, options = job.study, ExportOptions.model_validate(job.arguments["options"])
    with study_lock(study.key), temporary_folder() as work:
        trace_study(study)
        sources = Sources(study).record(list(study.own_metrics.values_list("name", flat=True)))
        folder, requests = Path(work, "files"), _requests(study)
        made = export_study(study, folder, options, feedback)
        feedback.progress("Packing", 0, 1)
        write_zip(folder, Path(work, ZIP))
        for path in filter(Path.exists, (Path(work, ZIP), folder / REPORT)):
            with path.open("rb") as file:
                store(file_of(job, path.name), file)
        about = asdict(made) | {"sources": sources, "requests": requests}
        about |= {"size": Path(work, ZIP).stat().st_size}
        store_json(file_of(job), about)
        earlier = exports(study, options.data_only).filter(pk__lte=job.pk).reverse()
        for pk in earlier.values_list("pk", flat=True)[KEPT : 10 * KEPT]:
            remove_folder(f"{exports_folder(study.pk)}/{pk}")


def kept(member: Membership, job: Job, name: str) -> "File[bytes] | None":
    """None if it has gone, or holds something that has since been taken out."""
    try:
        return default_storage.open(file_of(job, name)) if review(member, job) else None
    except FileNotFoundError:
        return None


def review(member: Membership, job: Job) -> JSON | None:
    return state(member, job)[0]


def state(member: Membership, job: Job) -> tuple[JSON | None, Freshness | None]:
    """What to check in a finished export, unless it holds something that was taken out."""
    allowed = member.is_owner or not job.arguments["options"]["attributes"]
    if not (allowed and job.state == Job.State.DONE):
        return None, None
    found, freshness = outcome(job)
    if found and not set(_requests(job.study)) <= set(found.pop("requests", ())):
        freshness = replace(freshness, behind=True)
    return found, freshness


def _requests(study: Study) -> list[str]:
    """Names what leads have added beside the data. An export that lacks any of it is behind."""
    checks = [check.order for check, _ in reported_checks(study)]
    alignments = [made["result"] for made, _ in bertscore_job.standing(study).values()]
    uploads = study.own_metrics.values_list("name", flat=True)
    return [digest(each) for each in (*checks, *alignments, *uploads)]
