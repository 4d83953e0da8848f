from manyvoices.progress import ProgressReporter
from methods.commonsense import experiments
from projects.jobs.queue import job
from projects.models import Job


@job("rescoring")
@job("validation")
def experiment_job(job: Job, feedback: ProgressReporter) -> None:
    experiments.run_experiment(job, feedback)
