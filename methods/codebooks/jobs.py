from annotation.stages.lifecycle import find_stage
from manyvoices.progress import ProgressReporter
from methods.codebooks.classifier import active_learning
from projects.jobs.queue import job
from projects.models import Job


@job("informative")
def informative_job(job: Job, feedback: ProgressReporter) -> None:
    stage = find_stage(job.study, job.arguments["stage"])
    # Picking lowers the number of unasked items, so a retried job does not pick twice.
    if stage.resting >= job.arguments["resting"]:
        active_learning.ask_informative(stage, job.arguments["number"], feedback)
    if job.arguments["suggest"]:
        active_learning.suggest_once(stage, since=job.created)
