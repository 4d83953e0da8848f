from argparse import ArgumentParser
from typing import Any

from annotation.ingesting import ingest
from annotation.management.base import StudyCommand
from projects.files.source import Source


class Command(StudyCommand):
    help = "Bring in judgements that were collected elsewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="answers and clusters in ProtoQA's layout")
        parser.add_argument("--study", required=True, metavar="KEY", help="made if need be")
        parser.add_argument("--stage", metavar="KEY", help="made if need be")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source = Source.open(options["file"])
        with self.feedback() as feedback:
            study = ingest(source, options["study"], feedback, options["stage"])
        self.print_study(study, options["json"])
