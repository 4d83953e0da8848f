from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from analysis.management.base import finite_float
from analysis.management.table_options import add_table_options, table_layout
from manyvoices.agreement.tables import JudgementColumns, read_judgements
from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.source import Source
from manyvoices.model_labels.substitution import LEAST_ITEMS, substitution
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.stats.codes import ORDERED, Codes
from manyvoices.text.strings import counted

HELP = "Whether a model may stand in for an annotator."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--humans", required=True, metavar="TABLE", help="people's judgements")
    parser.add_argument("--models", required=True, metavar="TABLE", help="an annotator is a model")
    about = "the lead that a person may have, such as 0.2 for experts or 0.1 for a crowd"
    parser.add_argument("--epsilon", required=True, type=finite_float, metavar="E", help=about)
    add_table_options(parser, "nominal", *ORDERED, "set")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    if not 0 <= options["epsilon"] <= 1:
        raise InputError("--epsilon must be from 0 to 1.")
    sources = [Source.open(options[name]) for name in ("humans", "models")]
    humans, models = _with_numeric_labels(
        [_read(x, table_layout(options), feedback) for x in sources]
    )
    if not set(humans.items) & set(models.items):
        theirs, ours = listed(models.items, 3), listed(humans.items, 3)
        raise sources[1].error(f"none of its items ({theirs}) is among people's ({ours}).")
    if not humans.ordered and not set(humans.labels) & set(models.labels):
        feedback.note(f"{sources[1].name}: none of its labels is one that people gave.")
    if both := sorted(set(humans.annotators) & set(models.annotators)):
        feedback.note(f"These are in both tables, as people and as models: {listed(both)}.")

    people, labels = defaultdict[str, dict[str, Any]](dict), defaultdict[str, dict[str, Any]](dict)
    for item, person, value in _entries(humans):
        people[item][person] = value
    for item, name, value in _entries(models):
        labels[name][item] = value
    results = []
    for name, by_item in sorted(labels.items()):
        verdict = substitution(name, people, by_item, humans.level, options["epsilon"], resampling)
        results += verdict.results
        if verdict.skipped:
            skipped = counted(verdict.skipped, "annotator")
            feedback.note(f"Not tested, for having under {LEAST_ITEMS} usable items: {skipped}.")
    return results


def _read(source: Source, layout: JudgementColumns, feedback: ProgressReporter) -> Codes:
    codes = read_judgements(source, layout, feedback).codes
    if not len(codes.unit):
        raise source.error("holds no labels.")
    if codes.is_repeat.any():
        who = quoted(codes.annotators[codes.annotator[codes.is_repeat][0]])
        raise source.error(
            f"{who} judged an item twice, and this test takes one label from each annotator. "
            "Leave out --repeats all, and the first counts."
        )
    return codes


def _with_numeric_labels(tables: list[Codes]) -> list[Codes]:
    """Reads the labels as numbers if they all are, so that 1 equals 1.0 in the other table."""
    if tables[0].level == "nominal":
        with suppress(ValueError):
            numbers = [[float(x.replace(",", ".")) for x in each.values] for each in tables]
            if all(abs(x) < 2**53 for own in numbers for x in own):
                return [replace(x, values=own) for x, own in zip(tables, numbers, strict=True)]
    return tables


def _entries(codes: Codes) -> Iterator[tuple[str, str, Any]]:
    for unit, annotator, value in zip(codes.unit, codes.annotator, codes.value, strict=True):
        yield codes.items[unit], codes.annotators[annotator], codes.values[value]
