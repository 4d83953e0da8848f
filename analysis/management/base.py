"""The options and output that commands with results share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from manyvoices.inference.common_items import common_parts
from manyvoices.inference.paired_tests import compare
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.commonsense.embedding_space import CUT, THRESHOLD
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS, K, Matcher
from manyvoices.scoring.commonsense.wordnet import VARIABLE, load_wordnet
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.similarity import LABELS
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
    pairs = compare(systems, resampling) if options["pairs"] else []
    return [*systems, *(result for pair in pairs for result in pair.results)]


def compared_means(
    systems: Sequence[Result],
    noun: str,
    options: Mapping[str, Any],
    resampling: Resampling,
    feedback: ProgressReporter,
) -> list[Result]:
    """Systems' means of one measure over their common items, and the pairs if those were asked."""
    common = common_parts(systems, noun)
    common.note(feedback, ADD_ROWS)
    return with_pairs(common.means(systems, resampling), options, resampling)


def add_model_options(parser: ArgumentParser, *steps: str) -> None:
    parser.add_argument("--model", help="an embedding model's name or folder (default MiniLM)")
    if "cluster" in steps:
        about = "the distance at which clusters stop merging (default %(default)s)"
        parser.add_argument("--cut", type=finite, default=CUT, help=about)
        about = "the number of clusters that k-means makes (default %(default)s)"
        parser.add_argument("--k", type=whole_number(1, 10_000), default=K, help=about)
    if "match" in steps:
        about = "the similarity that a prediction needs to a cluster (default %(default)s)"
        parser.add_argument("--threshold", type=finite, default=THRESHOLD, help=about)
        about = f"WordNet's folder, such as /usr/share/wordnet (default ${VARIABLE})"
        parser.add_argument("--wordnet", metavar="DIR", help=about)


def add_pipeline_options(parser: ArgumentParser, *steps: str) -> None:
    add_model_options(parser, *steps)
    if "cluster" in steps:
        about = "cluster in this way, whatever clusters there are (default agglomerative, if none)"
        parser.add_argument("--clustering", choices=list(CLUSTERINGS), help=about)
    if "match" in steps:
        about = "match in this way, whatever matches there are (default embeddings, if none)"
        parser.add_argument("--matching", choices=list(MATCHINGS), help=about)


def add_bertscore_option(parser: ArgumentParser) -> None:
    about = "a name or folder, with @N for a layer (default roberta-large)"
    parser.add_argument("--bertscore-model", metavar="MODEL", help=about)


def add_similarity_options(parser: ArgumentParser) -> None:
    about = "how two texts are compared (default %(default)s)"
    parser.add_argument("--similarity", choices=list(LABELS), default="words", help=about)
    add_model_options(parser)


def matcher(options: Mapping[str, Any]) -> Matcher:
    """A WordNet folder that is named with no matching is taken as the choice of that one."""
    names = ("cut", "threshold", "k", "clustering", "matching")
    given = {name: options[name] for name in names if name in options}
    wordnet = partial(load_wordnet, options.get("wordnet"))
    if options.get("wordnet") and "matching" in given:
        given["matching"] = given["matching"] or "wordnet"
    if options.get("wordnet") or given.get("matching") == "wordnet":
        wordnet()  # So that a wrong folder is refused before any work.
    return Matcher(partial(load_embedder, options["model"]), wordnet=wordnet, **given)


def print_results(command: FileCommand, rows: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        command.write_json({"results": rows})
        return
    labels = [
        x
        for x in ("stage", "question", "item", "measure", "subject")
        if any(r.get(x) for r in rows)
    ]
    table = Table(*labels, box=None, pad_edge=False)
    for heading in ("value", "95% interval", "n"):
        table.add_column(heading, justify="right")
    for row in rows:
        value = (
            "undefined"
            if row["value"] is None
            else f"{row['value']:{',' if type(row['value']) is int else '.6f'}}"
        )
        interval = "none" if row["value"] is not None and row["reason"] else ""
        if row["low"] is not None:
            interval = f"{row['low']:.3f} to {row['high']:.3f}"
        table.add_row(*(Text(row.get(x) or "") for x in labels), value, interval, str(row["n"]))
    console = Console(width=1000)
    with console.capture() as captured:
        console.print(table)
    command.stdout.write(captured.get())
    reasons = ((row["value"] is None, row["reason"]) for row in rows if row["reason"])
    for undefined, reason in dict.fromkeys(reasons):
        command.stdout.write(f"\n{'Undefined' if undefined else 'No interval'}: {reason}")
    command.stdout.write("\n" + "\n".join(dict.fromkeys(row["signature"] for row in rows)))


def finite(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")
