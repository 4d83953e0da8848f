from argparse import ArgumentParser
from typing import Any

from analysis.stored_results.metric_checks import update_checks
from analysis.stored_results.reports import current_report
from analysis.stored_results.requested_results import requested_results
from manyvoices.commands.command_line import add_json_option, add_options
from manyvoices.commands.options import parameters_in
from manyvoices.commands.shared_options import IntervalOptions
from manyvoices.presentation.result_rows import result_text
from manyvoices.results import Resampling
from projects.commands import DatabaseCommand
from projects.studies import find_study


class Command(DatabaseCommand):
    help = "Print a study's results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "--with-excluded", action="store_true", help="count the judgements that leads excluded"
        )
        add_json_option(parser)
        add_options(parser, parameters_in(IntervalOptions))
        parser.set_defaults(**vars(Resampling()))

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            study = find_study(options["study"])
            resampling = Resampling(options["resamples"], options["seed"])
            report = current_report(study, feedback, resampling)
            update_checks(study, feedback)
            for section in report.sections:
                if section["simulated"]:
                    feedback.note("These results rest on simulated annotators.")
                if common := section["summary"].get("common"):
                    feedback.note(common["explanation"])
                for note in section["notes"]:
                    feedback.note(note)
        with_excluded = options["with_excluded"] and report.with_excluded
        rows = with_excluded or report.results + requested_results(study)
        if options["json"]:
            self.write_json({"results": rows})
        else:
            self.stdout.write(result_text(rows))
