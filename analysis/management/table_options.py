"""The options of the commands that read a judgement table."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from manyvoices.agreement.tables import JudgementColumns
from manyvoices.errors import InputError


def add_table_options(parser: ArgumentParser, *levels: str) -> None:
    for name in ("item", "annotator", "label"):
        parser.add_argument(f"--{name}", default=name, metavar="COL", help=f"(default {name})")
    parser.add_argument(
        "--repeats",
        choices=["first", "all"],
        default="first",
        help="which count when a person judged an item twice (default first)",
    )
    if levels:
        parser.add_argument("--level", choices=levels, help="(default nominal)")
    parser.add_argument(
        "--scale", type=int, nargs=2, metavar=("MIN", "MAX"), help="its ends, used or not"
    )


def table_layout(options: Mapping[str, Any], level: str | None = None) -> JudgementColumns:
    level, scale = level or options["level"], options["scale"] and tuple(options["scale"])
    order = [word.strip() for word in options["order"].split(",")] if options.get("order") else []
    if scale and (scale[0] >= scale[1] or level in (None, "nominal", "set")):
        raise InputError("--scale needs a MIN below its MAX, and a --level that has an order.")
    if scale and level == "ratio" and scale[0] < 0:
        raise InputError("a ratio scale cannot start below 0.")
    if order and (len(set(order)) < max(len(order), 2) or level in ("nominal", "set", "span")):
        raise InputError("--order needs two or more different labels, and a level with an order.")
    item, annotator, label = (options[name] for name in ("item", "annotator", "label"))
    return JudgementColumns(
        item,
        annotator,
        label,
        level,
        options["repeats"] == "all",
        scale,
        order,
        options.get("time") or "",
    )
