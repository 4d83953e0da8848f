"""The options of the commands that read a judgement table."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from manyvoices.agreement.tables import JudgementColumns
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import ScoreOptions
from manyvoices.errors import InputError
from manyvoices.files.source import Data

JudgementTable = Annotated[Data, Option("the columns item, annotator and label")]
LEVEL = Option("how labels are compared (default nominal)")


class TableOptions(TypedDict, total=False):
    item: Annotated[str, Option("the column of items", "COL", default="item")]
    annotator: Annotated[str, Option("the column of annotators", "COL", default="annotator")]
    label: Annotated[str, Option("the column of labels", "COL", default="label")]
    repeats: Annotated[
        Literal["first", "all"],
        Option("which count when a person judged an item twice", default="first"),
    ]
    scale: Annotated[tuple[int, int] | None, Option("its ends, used or not", ("MIN", "MAX"))]


class ScoreTableOptions(TableOptions, ScoreOptions):
    pass


def table_layout(
    options: TableOptions, level: str | None, order: Sequence[str] = (), time: str = ""
) -> JudgementColumns:
    scale = options["scale"]
    if scale and (scale[0] >= scale[1] or level in (None, "nominal", "set")):
        raise InputError("--scale needs a MIN below its MAX, and a --level that has an order.")
    if scale and level == "ratio" and scale[0] < 0:
        raise InputError("a ratio scale cannot start below 0.")
    if order and (len(set(order)) < max(len(order), 2) or level in ("nominal", "set", "span")):
        raise InputError("--order needs two or more different labels, and a level with an order.")
    columns = options["item"], options["annotator"], options["label"]
    return JudgementColumns(*columns, level, options["repeats"] == "all", scale, order, time)
