from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.management.table_options import add_table_options, table_layout
from annotation.tasktypes.form.predictions import read_ratings
from manyvoices.agreement.tables import read_judgements
from manyvoices.agreement.variables import CodedVariable
from manyvoices.errors import listed, quoted
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, Variable
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.scoring import score_ratings

HELP = "How well systems model people's ratings, order items, and predict disagreement."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--reference", required=True, metavar="TABLE", help="people's ratings")
    parser.add_argument("--predictions", required=True, nargs="+", action="extend", metavar="FILE")
    add_table_options(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    reference = Source.open(options["reference"])
    coded = read_judgements(reference, table_layout(options, "ordinal"), feedback)
    if not len(coded.codes.unit):
        raise reference.error("holds no ratings.")
    variable = Variable("", "ordinal", dict.fromkeys(map(str, options["scale"] or ()), ""))
    systems: dict[str, dict[str, JSON]] = {}
    for source in map(Source.open, options["predictions"]):
        for name, outputs in read_ratings(
            source, {coded.name: variable}, None, options["item"]
        ).items():
            if name in systems:
                raise source.error(f"an earlier file already holds the system {quoted(name)}.")
            if not outputs.keys() & set(coded.codes.items):
                theirs, ours = listed(outputs, 3), listed(coded.codes.items, 3)
                raise source.error(f"none of its items ({theirs}) is in the reference ({ours}).")
            systems[name] = {item: own[coded.name] for item, own in outputs.items()}
    return score_ratings(_on_common_scale(coded, systems, feedback), systems, resampling, feedback)


def _on_common_scale(
    coded: CodedVariable, systems: dict[str, dict[str, JSON]], feedback: ProgressReporter
) -> CodedVariable:
    """Widens the scale to points that only a system used, so that all are scored on one."""
    codes = coded.everything
    scored = (own[item] for own in systems.values() for item in own.keys() & set(codes.items))
    labels = {x for each in scored for x in each.get("counts", ())}
    points = np.union1d([x for x in map(float, labels) if not x % 1], codes.values)
    wider = codes.on_scale((points[0], points[-1]))
    if len(wider.values) == len(codes.values):
        return coded
    feedback.note(
        f"People used {codes.values[0]:g} to {codes.values[-1]:g}, but with the systems' ratings "
        f"the scale is {points[0]:g} to {points[-1]:g}. If it is not, give --scale."
    )
    return replace(coded, everything=wider)
