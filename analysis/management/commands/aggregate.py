from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.management.table_options import add_table_options, table_layout
from manyvoices.agreement.consensus import consensus
from manyvoices.agreement.side_tables import read_gold
from manyvoices.agreement.tables import read_judgements
from manyvoices.files.source import Source
from manyvoices.files.writers import write_csv
from manyvoices.results import Resampling, signature
from manyvoices.stats.aggregation import METHODS
from manyvoices.text.strings import counted
from projects.commands import FileCommand, whole_number


class Command(FileCommand):
    help = "Choose one label for each item of a table of judgements."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", help="the columns item, annotator and label")
        parser.add_argument("--method", choices=METHODS, default="auto")
        parser.add_argument("--out", type=Path, required=True, metavar="CSV")
        parser.add_argument("--gold", metavar="FILE", help="item, and its known label")
        parser.add_argument("--soft", type=Path, metavar="CSV", help="write every label's chance")
        parser.add_argument("--annotators", type=Path, metavar="CSV", help="write competences")
        parser.add_argument("--seed", type=whole_number(0, 2**63), default=0, help="for ties")
        add_table_options(parser, "nominal", "ordinal", "set")

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            source = Source.open(options["table"])
            coded = read_judgements(
                source, table_layout(options, options["level"] or "nominal"), feedback
            )
            if not len(coded.codes.unit):
                raise source.error("holds no labels.")
            if options["gold"]:
                known = Source.open(options["gold"])
                gold = read_gold(known, coded.codes.items, options["item"], options["label"])
                coded = replace(coded, gold=gold)
            result = consensus(coded, options["method"], options["seed"], feedback)
        tables = {"out": result.label_rows, "soft": result.soft_rows}
        for name, rows in (tables | {"annotators": result.annotator_rows}).items():
            if options[name]:
                write_csv(options[name], rows())
        of_gold = f", {result.gold:,} of them gold" if result.gold else ""
        self.stdout.write(f"{options['out']} has {counted(coded.codes.n, 'item')}{of_gold}.")
        self.stdout.write(
            signature("aggregate", result.found.settings, Resampling(0, options["seed"]))
        )
