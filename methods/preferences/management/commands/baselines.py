from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from analysis.management.base import finite_float
from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.files.writers import write_csv
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import counted
from methods.preferences.management.options import add_similarity_options
from methods.preferences.management.output_files import read_outputs
from methods.preferences.tasks.outputs import COLUMN_ALIASES
from methods.preferences.tasks.pairs import SystemPool
from methods.preferences.tasks.settings import PairwiseSettings
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Make minimum Bayes risk or consensus outputs from systems' samples."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", help="input_id or input, system, output; a row a sample")
        parser.add_argument("--method", required=True, choices=("mbr", "consensus"))
        about = "of the samples that a consensus needs (default %(default)s)"
        parser.add_argument("--share", type=finite_float, default=0.5, help=about)
        parser.add_argument("--system", action="append", metavar="NAME", help="default: all")
        add_similarity_options(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="CSV")

    def handle(self, *args: Any, **options: Any) -> None:
        if not 0 < options["share"] <= 1:
            raise InputError("--share must be above 0, and at most 1.")
        source = Source.open(options["table"])
        with self.feedback() as feedback:
            record = read_outputs(source, feedback)
            given = {item.fields["system"] for item in record.items}
            settings = PairwiseSettings(
                similarity=options["similarity"], consensus_share=options["share"]
            ).model_copy(update={options["method"]: sorted({*(options["system"] or given)})})
            pool = SystemPool(record, settings, partial(load_embedder, options["model"]), feedback)
            rows = [
                (key, entry.content.text, system, samples[0].text)
                for key, entry in pool.inputs.items()
                for system, samples in entry.samples.items()
                if system not in given
            ]
            if not rows:
                raise source.error(" ".join(["gives no baseline.", *feedback.notes[-3:]]))
        write_csv(options["out"], iter([tuple(COLUMN_ALIASES), *rows]))
        self.stderr.write(f"Wrote {counted(len(rows), 'row')} to {options['out']}.", str)
