from argparse import ArgumentParser
from typing import Any

from annotation.management.base import StudyCommand
from annotation.simulation import simulate_study
from projects.commands import whole_number
from projects.studies import find_study


class Command(StudyCommand):
    help = "Take every stage to its end with simulated annotators."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--seed", type=whole_number(0, 2**63), default=0)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        study = find_study(options["study"])
        with self.feedback() as feedback:
            simulate_study(study, feedback, options["seed"])
        self.print_study(study, options["json"])
