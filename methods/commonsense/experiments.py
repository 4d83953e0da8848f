"""Jobs that score a commonsense study in another way, or validate its pipelines."""

from dataclasses import replace

from analysis.report.sections import Step
from analysis.stored_results.job_results import save_job_result
from analysis.stored_results.sources import StudyState
from annotation.lineage import snapshots
from annotation.models import Stage
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import SIMULATED, Resampling
from manyvoices.scoring.commonsense.ranked import RankLimits
from manyvoices.scoring.commonsense.scoring import score_distributions
from manyvoices.scoring.commonsense.validation import pipelines, validate
from manyvoices.scoring.commonsense.wordnet import wordnet_is_set
from manyvoices.text.embeddings import SPELLING
from methods.commonsense.report.analysis import scoring_inputs
from projects.database.transactions import read_transaction
from projects.models import Job, Study
from projects.studies import study_lock


def chains(study: Study) -> dict[str, list[Stage]]:
    """Returns each chain of stages that starts at a `collect` stage, by its last stage's key."""
    stages = {x.pk: x for x in study.stages.filter(type__in=("collect", "cluster", "match"))}

    def path(pk: int | None) -> list[Stage]:
        return [*path(stages[pk].source_id), stages[pk]] if pk in stages else []

    sources = {x.source_id for x in stages.values()}
    return {x.key: path(pk) for pk, x in stages.items() if pk not in sources}


def run_experiment(job: Job, feedback: ProgressReporter) -> None:
    """Holds the study's lock, so that an erasure cannot come between reading and storing."""
    study, arguments = job.study, job.arguments
    with study_lock(study.key):
        with read_transaction():
            sources, stages = StudyState(study).record(), chains(study).get(arguments["section"])
            if not stages:
                raise InputError("The study's stages have changed. Start it again.")
            parts = {x.record.key: x for x in snapshots.read_stages(study, first_type="collect")}
            steps = [Step(parts[x.key].record, parts[x.key].drawn_from) for x in stages]
        questions, systems, matcher = scoring_inputs(steps, feedback)
        matcher, resampling = replace(matcher, k=arguments["k"]), Resampling(seed=arguments["seed"])
        if job.kind == "validation":
            boards = [
                x for step in steps if step.record.type == "cluster" for x in step.record.items
            ]
            if any(x.private["pregrouped_by"] not in (None, SPELLING.name) for x in boards):
                feedback.note(
                    "The clusterers started from groups that the default pipeline suggested, "
                    "which favours it."
                )
            wanted = [x for x in pipelines() if x.matching != "wordnet" or wordnet_is_set()]
            results = validate(
                questions, systems, wanted, matcher, resampling, feedback, arguments["sets"]
            )
        elif systems:
            matcher = replace(
                matcher, clustering=arguments["clustering"], matching=arguments["matching"]
            )
            limits = RankLimits(arguments["max_answers"], arguments["max_incorrect"])
            scores = score_distributions(questions, systems, matcher, resampling, feedback, limits)
            results = list(scores.results)
        else:
            raise InputError("No system has outputs yet. Add some on the study's page.")
        simulated = any(x.kind == "simulated" for step in steps for x in step.record.judgements)
        outcome: JSON = {
            "results": [x.stamped(SIMULATED if simulated else "").as_json() for x in results],
            "parts": [x.parts for x in results],
        }
        save_job_result(job, sources, outcome | {"notes": feedback.notes, "simulated": simulated})
