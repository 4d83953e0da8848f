from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from annotation.model_annotators import run_setup, runs
from annotation.model_annotators.run_job import execute_run
from annotation.model_annotators.run_progress import progress_of_run
from annotation.model_annotators.sent_settings import signature_of
from annotation.models import Run, Stage
from annotation.stages.lifecycle import find_stage
from manyvoices.errors import InputError, listed, quoted, suggestion
from manyvoices.text.strings import counted
from projects.commands import DatabaseCommand, whole_number
from projects.model_servers.servers import find_server
from projects.models import Study
from projects.studies import active_study_lock, find_study


class Command(DatabaseCommand):
    help = "Have a model take a stage's task. Repeating it resumes an unfinished run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--stage", metavar="KEY", help="if a model can take several")
        add("--model", required=True, metavar="NAME", help=f"a server's, or {runs.CLASSIFIER}")
        add("--server", metavar="NAME", help="if several have the model")
        add("--scope", choices=["all", "waiting", "sealed"], default="all")
        add("--samples", type=whole_number(1, run_setup.MAX_SAMPLES), metavar="N")
        add("--temperature", type=float, metavar="T", help="default: 0, or 1 for several samples")
        add("--max-tokens", type=whole_number(1, run_setup.MAX_TOKENS), metavar="N")
        add("--cap", type=whole_number(0, run_setup.MAX_REQUESTS), metavar="N", help="of requests")
        add("--suggest", action="store_true", help="show its labels to coders")
        add("--retry-failed", action="store_true", help="ask a finished run's failures again")
        add("--estimate", action="store_true", help="print the estimate, and send nothing")
        add("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        stage = _stage(find_study(options["study"]), options["stage"])
        given = {name: options[name] for name in ("samples", "temperature", "max_tokens", "cap")}
        choice, given["suggests"] = _choice(stage, options), options["suggest"]
        run_options = run_setup.run_options(stage, choice, options["scope"], **given)
        run = _run_to_resume(runs.latest_run(stage, run_options), options["retry_failed"])
        estimate = run_setup.estimate_cost(stage, run_options, resuming=run is not None)
        cap = runs.cap_on_resuming(run) if run and options["cap"] is None else run_options.cap
        facts = {x: getattr(estimate, x) for x in ("destination", "items", "requests", "tokens")}
        say = (self.stderr if options["json"] else self.stdout).write
        sending = (
            f": {counted(estimate.requests, 'request')} to send, of roughly "
            f"{counted(estimate.tokens, 'token')} in all. The cap is {cap:,}"
        )
        say(estimate.destination, str)
        say(f"{counted(estimate.items, 'item')}{sending if run_options.server else ''}.", str)
        if options["estimate"]:
            if options["json"]:
                self.write_json(facts | {"cap": cap})
            return
        with active_study_lock(stage.study.key):
            if run:
                say(f"Resuming {run.annotator.pseudonym}.", str)
                runs.reopen(run, options["cap"])
            else:
                run = runs.create(stage, run_options)
        self.stdout.flush()
        self._execute(run, options["json"])

    def _execute(self, run: Run, as_json: bool) -> None:
        try:
            with self.feedback() as feedback:
                execute_run(run, feedback)
        finally:
            run.refresh_from_db()
            self._print(run, as_json)
        if run.state != Run.State.DONE or run.note:
            higher = " with a higher --cap" if run.server and run.requests >= run.cap else ""
            raise InputError(f"the run stopped. {run.note} To resume it, repeat this{higher}.")
        if not run.round.judgements.exists():
            raise InputError("nothing was labelled.")
        if run.failed_replies.exists():
            self.stderr.write("To ask the failed ones again, add --retry-failed.", str)

    def _print(self, run: Run, as_json: bool) -> None:
        progress, name = progress_of_run(run), run.annotator.pseudonym
        if as_json:
            about = {"run": name, "state": progress.status, "items": run.item_count}
            if run.server:
                about |= {"settings": run.settings, "signature": signature_of(run)}
            figures = ("labels", "failures", "reused", "tokens_in", "tokens_out")
            self.write_json(
                about | {"requests": run.requests} | {x: getattr(progress, x) for x in figures}
            )
            return
        facts = [f"{progress.labels:,} of {progress.total:,} model-labelled"]
        if run.server:
            facts += [counted(run.requests, "request"), f"{progress.reused:,} reused"]
        self.stdout.write(f"{name}: {', '.join(facts)}.")
        for cause, count in progress.failures.items():
            self.stdout.write(f"  {cause}: {count:,}")


def _run_to_resume(latest: Run | None, retry_failed: bool) -> Run | None:
    if latest and (latest.is_working or latest.state != Run.State.DONE):
        return latest
    if retry_failed and not (latest and runs.can_retry(latest)):
        raise InputError("there is no run with these options whose failures can be asked again.")
    return latest if retry_failed else None


def _stage(study: Study, key: str | None) -> Stage:
    if key:
        return find_stage(study, key)
    stages = [stage for stage in study.stages.all() if stage.takes_models]
    if not stages:
        raise InputError(f"{study.key} has no stage that a model can take.")
    if len(stages) > 1:
        raise InputError(f"say with --stage which one is meant: {listed(x.key for x in stages)}.")
    return stages[0]


def _choice(stage: Stage, options: Mapping[str, Any]) -> str:
    """The model as `run_setup.model_choices` names it, from --model and --server."""
    model = options["model"]
    if options["server"]:
        return f"{find_server(options['server']).name}/{model}"
    if not stage.takes_models:
        raise InputError(f"a model cannot take a {stage.type} stage.")
    if not (names := {x: x.partition("/")[2] or x for x in run_setup.model_choices(stage)}):
        raise InputError("there is no model server yet. Add one with: manyvoices connect")
    if not (found := [choice for choice, name in names.items() if name == model]):
        hint = suggestion(model, names.values())
        raise InputError(f"{quoted(model)} is no model that can take {stage.key!r}. {hint}")
    if len(found) > 1 and model != runs.CLASSIFIER:
        servers = listed(x.partition("/")[0] for x in found)
        raise InputError(f"say with --server which one is meant: {servers}.")
    return found[0]
