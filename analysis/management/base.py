"""The options and output that commands with results share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from typing import Any

from manyvoices.inference.common_items import common_parts
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.presentation.result_rows import result_text
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from projects.commands import FileCommand, whole_number

ADD_ROWS = "Add the missing rows to compare them on all."


def add_result_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument(
        "--resamples",
        type=whole_number(0, 1_000_000),
        default=Resampling.resamples,
        help="for the intervals (default %(default)s; 0 for none)",
    )
    parser.add_argument("--seed", type=whole_number(0, 2**63), default=Resampling.seed)


def resampling(options: Mapping[str, Any]) -> Resampling:
    return Resampling(options["resamples"], options["seed"])


def add_pairs_option(parser: ArgumentParser) -> None:
    parser.add_argument("--pairs", action="store_true", help="compare each two systems")


def with_pairs(
    systems: Sequence[Result], options: Mapping[str, Any], resampling: Resampling
) -> list[Result]:
    pairs = paired_comparisons(systems, resampling) if options["pairs"] else []
    return [*systems, *(result for pair in pairs for result in pair.results)]


def compared_means(
    systems: Sequence[Result],
    noun: str,
    options: Mapping[str, Any],
    resampling: Resampling,
    feedback: ProgressReporter,
) -> list[Result]:
    """Each system's mean over the items that all of them have, and the pairs if asked for."""
    common = common_parts(systems, noun)
    common.note(feedback, ADD_ROWS)
    return with_pairs(common.means(systems, resampling), options, resampling)


def add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="an embedding model's name or folder (default MiniLM)")


def add_bertscore_option(parser: ArgumentParser) -> None:
    about = "a name or folder, with @N for a layer (default roberta-large)"
    parser.add_argument("--bertscore-model", metavar="MODEL", help=about)


def print_results(command: FileCommand, rows: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        command.write_json({"results": rows})
        return
    command.stdout.write(result_text(rows))


def finite_float(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")
