"""The options of the commands that read a table of judgements."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from manyvoices.commands.files import Tables
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import ScoreOptions
from manyvoices.errors import InputError
from manyvoices.importers.options import LAYOUTS, ImportOptions

JudgementTables = Annotated[
    Tables, Option("of judgements, or an annotation tool's export", "TABLE")
]
LEVEL = Option("how labels are compared (default nominal)")
Order = Annotated[
    Sequence[str],
    Option("labels that are words, lowest first", "A,B,…", several="commas", default=()),
]
PerFile = Annotated[
    bool, Option("each file is the work of the annotator whose name it has", default=False)
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, Option("how a date such as 01/02/2024 is meant")
]


def _repeated(about: str, metavar: str) -> Option:
    return Option(about, metavar, several="repeated", default=())


class ReadingOptions(TypedDict, total=False):
    """What `ingest` shares with the file commands."""

    layout: Annotated[
        str | None,
        Option("a row for each judgement, or a column for each annotator or item", choices=LAYOUTS),
    ]
    item: Annotated[
        Sequence[str], _repeated("the column of items; repeat it for a key of several", "COL")
    ]
    annotator: Annotated[
        Sequence[str], _repeated("the column of annotators; repeat it if each has a column", "COL")
    ]
    missing: Annotated[Sequence[str], _repeated("a text that stands for no answer", "TEXT")]
    not_missing: Annotated[
        Sequence[str], _repeated("a label that looks like none, as NA does", "TEXT")
    ]
    lists: Annotated[
        Literal["sets", "annotators"] | None,
        Option("whether a list is one person's set, or has one label from each of several"),
    ]
    scale: Annotated[tuple[int, int] | None, Option("its ends, used or not", ("MIN", "MAX"))]


class TableOptions(ReadingOptions, total=False):
    label: Annotated[str, Option("the column of labels, or the question", "COL", default="")]
    repeats: Annotated[
        Literal["first", "all"],
        Option("which count when a person judged an item twice", default="first"),
    ]


class ScoreTableOptions(TableOptions, ScoreOptions):
    pass


def import_options(given: Mapping[str, Any], **more: Any) -> ImportOptions:
    """`given` has the `ReadingOptions`. `more` has other fields, which may be None."""
    names = {"item": "items", "annotator": "annotators"}
    values = {names.get(x, x): given.get(x) for x in ReadingOptions.__annotations__} | more
    return ImportOptions(**{name: value for name, value in values.items() if value})


def table_options(options: TableOptions, level: str | None, **more: Any) -> ImportOptions:
    if options["scale"] and (options["scale"][0] >= options["scale"][1] or not level):
        raise InputError("--scale needs a MIN below its MAX, and a --level that has an order.")
    labels = [options["label"]] if options["label"] else []
    return import_options(options, level=level, labels=labels, **more)
