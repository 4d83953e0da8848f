from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from manyvoices.files.source import Source
from manyvoices.files.writers import atomic_write, json_line
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.protoqa import read_reference, reference_record
from manyvoices.text.strings import counted
from methods.commonsense.management.options import add_pipeline_options, matcher
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Cluster people's answers automatically."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("reference", help="answers in ProtoQA's layout")
        parser.add_argument("--out", type=Path, required=True, metavar="JSONL")
        add_pipeline_options(parser, "cluster")

    def handle(self, *args: Any, **options: Any) -> None:
        # Faults in the file's own clusters do not matter here, so they are not reported.
        questions = read_reference(Source.open(options["reference"]), ProgressReporter())
        automatic, lines = matcher_for_language(matcher(options), questions), []
        with self.feedback() as feedback:
            for done, question in enumerate(questions):
                feedback.progress("Clustering answers", done, len(questions))
                lines.append(json_line(reference_record(question, automatic.cluster(question))))
        with atomic_write(options["out"]) as file:
            file.writelines(lines)
        self.stderr.write(f"Wrote {counted(len(lines), 'question')} to {options['out']}.", str)
