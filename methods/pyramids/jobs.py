from manyvoices.progress import ProgressReporter
from methods.pyramids import bertscore_job
from projects.jobs.queue import job
from projects.models import Job


@job(bertscore_job.JOB_KIND)
def alignment_job(job: Job, feedback: ProgressReporter) -> None:
    bertscore_job.run_alignment(job, feedback)
