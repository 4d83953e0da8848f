from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import StudyCommand
from annotation.studyfile.loader import load_study
from annotation.studyfile.reader import read_study


class Command(StudyCommand):
    help = "Create or update a study from its file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a study file, its folder, or a zip of that")
        parser.add_argument("--open", action="store_true", help="open the stages that have items")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            study = load_study(read_study(options["file"], feedback), feedback, options["open"])
        self.print_study(study, options["json"])
