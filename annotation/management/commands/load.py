from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import StudyCommand
from annotation.stages.imported_answers import AnswersSetAside
from annotation.studyfile.loader import load_study
from annotation.studyfile.reader import read_study
from manyvoices.errors import InputError


class Command(StudyCommand):
    help = "Create or update a study from its file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a study file, its folder, or a zip of that")
        parser.add_argument("--open", action="store_true", help="open the stages that have items")
        text = "change an imported stage's questions even if answers then leave the results"
        parser.add_argument("--set-aside", action="store_true", help=text)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            plan = read_study(options["file"], feedback)
            try:
                study = load_study(plan, feedback, options["open"], set_aside=options["set_aside"])
            except AnswersSetAside as error:
                raise InputError(
                    f"{error} Nothing was loaded. To go ahead, add --set-aside."
                ) from None
        self.print_study(study, options["json"])
