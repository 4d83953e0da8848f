from argparse import ArgumentParser
from typing import Any

from annotation.lead_actions.system_outputs import add_outputs
from manyvoices.errors import listed
from manyvoices.files.source import Source
from projects.commands import DatabaseCommand
from projects.studies import find_study


class Command(DatabaseCommand):
    help = "Add a system's outputs to be scored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("file")
        parser.add_argument("--system", metavar="NAME", help="default: its column, or the file's")
        parser.add_argument("--stage", metavar="KEY", help="if several stages take outputs")
        parser.add_argument(
            "--question", default="", metavar="KEY", help="if the file does not say"
        )
        parser.add_argument("--replace", action="store_true", help="replace the system's outputs")

    def handle(self, *args: Any, **options: Any) -> None:
        study, source = find_study(options["study"]), Source.open(options["file"])
        with self.feedback() as feedback:
            given = [options[name] for name in ("system", "stage", "replace", "question")]
            names = add_outputs(study, source, feedback, *given)
        self.stdout.write(f"{study.key} has the outputs of {listed(names)}.")
