from argparse import ArgumentParser
from typing import Any

from annotation.elsewhere.batch import LEVELS, Wishes
from annotation.ingesting.files import ingest
from annotation.management.base import StudyCommand
from projects.files.source import Source


class Command(StudyCommand):
    help = "Bring in judgements that were collected elsewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a table, or from MTurk, Label Studio, LeWiDi or ProtoQA")
        parser.add_argument("--study", required=True, metavar="KEY", help="made if need be")
        parser.add_argument("--stage", metavar="KEY", help="made if need be")
        parser.add_argument("--item", default="", metavar="COLUMN", help="names the item")
        for option, text in (
            ("--annotator", "names the annotator; if repeated, each holds one annotator's labels"),
            ("--label", "holds the answers to a question; may be repeated"),
        ):
            parser.add_argument(option, action="append", default=[], metavar="COLUMN", help=text)
        parser.add_argument("--level", choices=LEVELS, help="of the labels; guessed if left out")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        source = Source.open(options["file"])
        level = options["level"] or ""
        wishes = Wishes(options["item"], options["annotator"], options["label"], level)
        with self.feedback() as feedback:
            study = ingest([(source, wishes)], options["study"], feedback, options["stage"])
        self.print_study(study, options["json"])
