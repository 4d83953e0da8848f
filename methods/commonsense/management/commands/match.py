from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from manyvoices.errors import listed
from manyvoices.files.json_records import cell_text
from manyvoices.files.source import Source
from manyvoices.files.writers import atomic_write, csv_row_writer
from manyvoices.scoring.commonsense.matching import METHODS
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.predictions import read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.text.strings import counted
from methods.commonsense.management.options import add_pipeline_options, matcher
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Match systems' answers to clusters automatically."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reference", required=True, help="clusters in ProtoQA's layout")
        parser.add_argument("--predictions", required=True, help="a cluster column is ignored")
        parser.add_argument("--out", type=Path, required=True, metavar="CSV")
        add_pipeline_options(parser, "match")

    def handle(self, *args: Any, **options: Any) -> None:
        reference, source = Source.open(options["reference"]), Source.open(options["predictions"])
        automatic, rows = matcher(options), []
        how = METHODS[automatic.matching or "embeddings"]
        with self.feedback() as feedback:
            questions = [x for x in read_reference(reference, feedback) if x.clusterings and x.raw]
            if not questions:
                raise reference.error("has no clusters. Make some with: manyvoices cluster")
            systems, automatic = (
                read_predictions(source),
                matcher_for_language(automatic, questions),
            )
            for done, question in enumerate(questions):
                feedback.progress("Matching answers", done, len(questions))
                rows += [
                    (question.id, each.answer, cell_text(each.count), each.cluster, name)
                    for name, given in systems.items()
                    for each in automatic.match(
                        question, question.clusterings[0], given.get(question.id, []), how
                    )
                ]
            ids = {key for given in systems.values() for key in given}
            if not rows:
                raise source.error(
                    f"none of its ids ({listed(sorted(ids), 3)}) is in the reference."
                )
            if unknown := ids - {question.id for question in questions}:
                feedback.note(f"Left out for lack of clusters: {listed(sorted(unknown))}.")

        width = 4 if list(systems) == [source.stem] else 5
        with atomic_write(options["out"]) as file:
            write = csv_row_writer(file, ("item", "answer", "count", "cluster", "system")[:width])
            for row in rows:
                write(row[:width])
        self.stderr.write(f"Wrote {counted(len(rows), 'row')} to {options['out']}.", str)
