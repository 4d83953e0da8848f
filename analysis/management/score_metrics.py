from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from analysis.metric_checks.page import check_page
from manyvoices import charts
from manyvoices.errors import InputError, quoted
from manyvoices.files.source import Source
from manyvoices.meta_evaluation.checking import Method, Resample, comparisons, correlations
from manyvoices.meta_evaluation.levels import Coefficient, Level
from manyvoices.meta_evaluation.significance import Swap
from manyvoices.meta_evaluation.tables import read_scores
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.text.strings import fold

HELP = "How well automatic metrics track people's scores."
_CHOICES = {
    "level": (Level, "of the correlation"),
    "coefficient": (Coefficient, "Kendall's is tau-b"),
    "resample": (Resample, "auto is a jackknife; the others are what a bootstrap draws"),
    "swap": (
        Swap,
        "what the permutation test swaps; auto is systems, and at global level inputs too",
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="system, input, and a column for each score")
    parser.add_argument("--human", required=True, metavar="COL", help="people's score")
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "metavar": "COL"}
    parser.add_argument("--metric", help="by default, every other column of numbers", **several)
    parser.add_argument("--lower-is-better", help="scores to negate, such as errors", **several)
    for name, (literal, about) in _CHOICES.items():
        about += " (default %(default)s)"
        default = getattr(Method, name)
        parser.add_argument(f"--{name}", choices=get_args(literal), default=default, help=about)
    parser.add_argument("--pairs", action="store_true", help="test each two metrics")
    parser.add_argument("--figures", type=Path, metavar="DIR", help="draw them as PDF and PNG")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    source, human, named = Source.open(options["table"]), fold(options["human"]), options["metric"]
    columns = read_scores(source, feedback, [human, *named], others=not named).columns
    for name in dict.fromkeys(map(fold, options["lower_is_better"])):
        if name not in columns:
            raise InputError(f"--lower-is-better names {quoted(name)}, which is not being scored.")
        columns[name] = -columns[name]
    people = columns[human]
    metrics = {x: columns[fold(x)] for x in named or [y for y in columns if y != human]}
    for name, table in metrics.items():
        if lacking := int((np.isnan(table) | np.isnan(people)).sum()):
            feedback.note(
                f"{name}: left out {lacking:,} of {people.size:,} cells, which lack a score."
            )
    method = Method(**{name: options[name] for name in _CHOICES})
    results = correlations(people, metrics, method, resampling, feedback)
    if options["pairs"]:
        results += comparisons(people, metrics, method, resampling, feedback)
    if folder := options["figures"]:
        folder.mkdir(parents=True, exist_ok=True)
        for name, chart in check_page(results, method)["charts"].items():
            for extension, content in charts.for_paper(chart, "").items():
                (folder / f"{name}.{extension}").write_bytes(content)
    return results
