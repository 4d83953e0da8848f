from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.agreement.consensus import consensus
from analysis.agreement.tables import read_judgements, read_keyed
from analysis.agreement.variables import Coded
from analysis.management.judgements import add_table_options, layout
from analysis.results import Resampling, signature
from analysis.stats.aggregation import METHODS
from projects.commands import FileCommand, whole_number
from projects.errors import listed
from projects.files.source import Source
from projects.files.writing import write_csv
from projects.text import counted, fold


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
                source, layout(options, options["level"] or "nominal"), feedback
            )
            if not len(coded.codes.unit):
                raise source.error("holds no labels.")
            if options["gold"]:
                coded = _with_gold(coded, Source.open(options["gold"]), options)
            found = consensus(coded, options["method"], options["seed"], feedback)
        tables = {"out": found.label_rows, "soft": found.soft_rows}
        for name, rows in (tables | {"annotators": found.annotator_rows}).items():
            if options[name]:
                write_csv(options[name], rows())
        gold = f", {found.gold:,} of them gold" if found.gold else ""
        self.stdout.write(f"{options['out']} has {counted(coded.codes.n, 'item')}{gold}.")
        self.stdout.write(
            signature("aggregate", found.found.settings, Resampling(0, options["seed"]))
        )


def _with_gold(coded: Coded, source: Source, options: dict[str, Any]) -> Coded:
    rows = read_keyed(source, fold(options["item"]), "item")
    columns = list(next(iter(rows.values())))
    named = [x for x in ("gold", "truth", fold(options["label"]), "label") if x in columns]
    if not named and len(columns) > 1:
        raise source.error(f"has no column 'gold' or 'label'. Found {listed(columns)}.")
    if not rows.keys() & set(coded.codes.items):
        raise source.error(f"none of its items ({listed(rows, 3)}) is in the table.")
    return replace(coded, gold={item: cells[[*named, *columns][0]] for item, cells in rows.items()})
