"""Does a run's work, for a job or a command."""

from annotation.lineage.orphans import trace_soon
from annotation.model_annotators import run_outputs, runs, server_run
from annotation.model_annotators.sent_settings import temperature_warning
from annotation.models import Run
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import counted
from projects.database.outages import find_outage
from projects.database.transactions import named_lock


def execute_run(run: Run, feedback: ProgressReporter) -> None:
    """Continues from where the run was. An error stops the run, which can then be resumed.

    A database outage leaves it running, so that its job's next attempt takes it up.
    """
    if run.server:
        feedback.step_aside()
    with named_lock(f"run {run.pk}"):
        run.refresh_from_db()
        if not runs.is_running(run):
            return
        try:
            label = server_run.label_items if run.server else runs.CLASSIFIERS[run.stage.type]
            complete = label(run, feedback)
            if complete:
                _report_outcome(run, feedback)
        except InputError as error:
            runs.stop(run, str(error))
            run_outputs.save_as_system(run)
            raise
        except Exception as error:
            if not find_outage(error):
                runs.stop(run, "An unexpected fault. The log has the details.")
            raise
        run_outputs.save_as_system(run)
        if complete:
            runs.finish(run)
    if complete:  # Later stages may have drawn on the run that this one replaces.
        trace_soon(run.stage.study)


def _report_outcome(run: Run, feedback: ProgressReporter) -> None:
    """Raises InputError if no request gave a label, so that such a run never counts as done."""
    if failure := run.failed_replies.values_list("failure", flat=True).last():
        if not run.round.judgements.exists():
            raise InputError(f"Nothing was labelled. {failure}")
        failed = counted(run.failed_replies.count(), "request")
        feedback.note(f"{failed} gave no label. The last: {failure}")
    if warning := temperature_warning(run):
        feedback.note(warning)
