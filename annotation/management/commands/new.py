from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.studyfile import recipes
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Copy a recipe to start a study from."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("recipe", help=f"one of: {', '.join(recipes.names())}")
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        recipes.copy(options["recipe"], options["folder"])
        file = options["folder"] / "study.yaml"
        self.stdout.write(f"Edit {file} and the files beside it. Then run:")
        self.stdout.write(f"  manyvoices load {file} --open")
