from annotation.advancing import advance
from annotation.ingesting import ingest
from annotation.simulation import simulate_study
from annotation.stages import find_stage
from projects.feedback import Feedback
from projects.files.source import Source
from projects.jobs.queue import job
from projects.models import Job


@job("advance")
def advance_job(job: Job, feedback: Feedback) -> None:
    advance(find_stage(job.study, job.arguments["stage"]), feedback)


@job("ingest")
def ingest_job(job: Job, feedback: Feedback) -> None:
    ingest(Source(job.arguments["name"], bytes(job.upload)), job.study.key, feedback)


@job("simulate")
def simulate_job(job: Job, feedback: Feedback) -> None:
    simulate_study(job.study, feedback)
