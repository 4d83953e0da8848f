from argparse import ArgumentParser
from typing import Any

from analysis.management.base import add_result_options, print_results, resampling
from analysis.stored_results.metric_checks import update_checks
from analysis.stored_results.reports import current_report
from analysis.stored_results.requested_results import requested_results
from projects.commands import DatabaseCommand
from projects.studies import find_study


class Command(DatabaseCommand):
    help = "Print a study's results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "--with-excluded", action="store_true", help="count the judgements that leads excluded"
        )
        add_result_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            study = find_study(options["study"])
            report = current_report(study, feedback, resampling(options))
            update_checks(study, feedback)
            for section in report.sections:
                if section["simulated"]:
                    feedback.note("These results rest on simulated annotators.")
                if common := section["summary"].get("common"):
                    feedback.note(common["explanation"])
                for note in section["notes"]:
                    feedback.note(note)
        with_excluded = options["with_excluded"] and report.with_excluded
        print_results(
            self, with_excluded or report.results + requested_results(study), options["json"]
        )
