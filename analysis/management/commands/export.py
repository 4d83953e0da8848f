from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.exports import export_study
from projects.commands import DatabaseCommand
from projects.studies import find_study


class Command(DatabaseCommand):
    help = "Write a study's items and judgements as JSON Lines and CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *args: Any, **options: Any) -> None:
        for path in export_study(find_study(options["study"]), options["out"]):
            self.stdout.write(str(path))
