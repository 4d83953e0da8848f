"""Registers this app's background jobs. Their kinds and arguments are stored in the queue."""

from analysis.exports import stored_exports
from analysis.metric_checks.requests import MetricCheckRequest
from analysis.quality.final_labels import ANNOTATORS_LABELS
from analysis.quality.profiles import CONDUCT, CONTESTED
from analysis.stored_results.metric_checks import make_check
from analysis.stored_results.reports import current_report
from manyvoices.progress import ProgressReporter
from projects.jobs.queue import job
from projects.models import Job

job(CONDUCT.kind)(CONDUCT.run_job)
job(CONTESTED.kind)(CONTESTED.run_job)
job(ANNOTATORS_LABELS.kind)(ANNOTATORS_LABELS.run_job)


@job("report")
def report_job(job: Job, feedback: ProgressReporter) -> None:
    current_report(job.study, feedback)


@job("export")
def export_job(job: Job, feedback: ProgressReporter) -> None:
    stored_exports.run_export_job(job, feedback)


@job("metrics")
def metrics_job(job: Job, feedback: ProgressReporter) -> None:
    make_check(job.study, MetricCheckRequest(**job.arguments), feedback)
