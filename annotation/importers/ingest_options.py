"""The options of `ingest` that say how to read its files, for the command and for the API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from manyvoices.commands.options import Option, parameters_in
from manyvoices.commands.table_options import Dates, Order, PerFile, ReadingOptions, import_options
from manyvoices.importers.batch import LEVELS
from manyvoices.importers.options import ATTRIBUTES, LAYOUTS, ImportOptions


class _IngestOptions(ReadingOptions, total=False):
    layout: Annotated[
        str | None,
        Option(
            "a row for each judgement, a column for each annotator or item, or no judgements",
            choices=(*LAYOUTS, ATTRIBUTES),
        ),
    ]
    annotator_per_file: PerFile
    label: Annotated[
        Sequence[str], Option("a question; may be repeated", "COL", several="repeated", default=())
    ]
    level: Annotated[str | None, Option("of the labels; guessed if left out", choices=LEVELS)]
    order: Order
    time: Annotated[str | None, Option("the column that says when each was given", "COL")]
    dates: Dates


PARAMETERS = {parameter.name: parameter for parameter in parameters_in(_IngestOptions)}


def ingest_options(given: Mapping[str, Any]) -> ImportOptions:
    own = {x: given.get(x) for x in ("annotator_per_file", "level", "order", "time", "dates")}
    return import_options(given, labels=given.get("label"), **own)
