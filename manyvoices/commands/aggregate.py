from dataclasses import replace
from typing import Annotated, Literal, Unpack

from manyvoices.agreement.consensus import Consensus, consensus
from manyvoices.agreement.side_tables import read_gold
from manyvoices.agreement.tables import read_judgements
from manyvoices.commands.files import Destination, sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import Seed
from manyvoices.commands.table_options import (
    LEVEL,
    JudgementTables,
    Order,
    PerFile,
    TableOptions,
    table_options,
)
from manyvoices.files.source import Data, Source
from manyvoices.presentation.tables import ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, signature
from manyvoices.stats.aggregation import METHODS
from manyvoices.text.strings import counted


class Labels(ResultTable):
    """Each item's label. `soft` has every label's chance, and `annotators` their competences."""

    def __init__(self, result: Consensus, seed: int, out: Destination) -> None:
        super().__init__(result.label_rows)
        self.soft = ResultTable(result.soft_rows)
        self.annotators = ResultTable(result.annotator_rows)
        self.signature = signature("aggregate", result.found.settings, Resampling(0, seed))
        of_gold = f", {result.gold:,} of them gold" if result.gold else ""
        self._summary = f"{out} has {counted(result.coded.codes.n, 'item')}{of_gold}."

    def text(self) -> str:
        return f"{self._summary}\n{self.signature}"


@file_command
def aggregate(
    feedback: ProgressReporter,
    table: JudgementTables,
    *,
    method: Annotated[str, Option("how annotators are weighed", choices=METHODS)] = "auto",
    level: Annotated[Literal["nominal", "ordinal", "set"] | None, LEVEL] = None,
    order: Order = (),
    annotator_per_file: PerFile = False,
    gold: Annotated[Data | None, Option("item, and its known label", "FILE")] = None,
    out: Annotated[Destination, Option("write the labels", "CSV", required_flag=True)] = None,
    soft: Annotated[Destination, Option("write every label's chance", "CSV")] = None,
    annotators: Annotated[Destination, Option("write competences", "CSV")] = None,
    seed: Seed = 0,
    **options: Unpack[TableOptions],
) -> Labels:
    """Choose one label for each item of a table of judgements.

    Returns a table with the columns `item`, `label` and `probability`. Its `soft` is a table of
    every label's chance, and its `annotators` one of their competences.
    """
    sources = sources_of(table, "the table")
    reading = table_options(options, level, order=order, annotator_per_file=annotator_per_file)
    coded = read_judgements(sources, reading, feedback, options["repeats"] == "all", False)
    if not len(coded.codes.unit):
        raise sources[0].error("holds no labels.")
    del sources  # A large file's bytes would stay in memory while the model is fitted.
    if gold is not None:
        items, source = coded.codes.items, Source.of(gold, "gold")
        known = read_gold(source, items, options["item"], coded.name, feedback)
        coded = replace(coded, gold=known)
    labels = Labels(consensus(coded, method, seed, feedback), seed, out)
    for path, rows in ((out, labels), (soft, labels.soft), (annotators, labels.annotators)):
        if path:
            rows.write(path)
    return labels
