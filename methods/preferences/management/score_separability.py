from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from manyvoices.files.source import Source
from manyvoices.files.writers import atomic_write, csv_row_writer
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.preferences import separability_results
from manyvoices.text.embeddings import load_embedder
from methods.preferences.management.options import add_similarity_options
from methods.preferences.management.output_files import read_outputs, read_rater_votes
from methods.preferences.tasks.pairs import SystemPool
from methods.preferences.tasks.settings import PairwiseSettings

HELP = "How far systems' samples can be told apart, and whether people's votes are then steadier."
COLUMNS = (
    *("input_id", "system_a", "system_b", "self_alignment_a", "self_alignment_b"),
    *("cross_alignment", "separability", "consistency"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="input_id or input, system, output; a row for each sample")
    add_similarity_options(parser)
    parser.add_argument("--scale", action="store_true", help="to the range over all inputs")
    parser.add_argument("--votes", metavar="TABLE", help="annotator, prompt, left, right, winner")
    parser.add_argument("--out", type=Path, metavar="CSV", help="for each input and two systems")


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    source, embedder = Source.open(options["table"]), partial(load_embedder, options["model"])
    settings = PairwiseSettings(similarity=options["similarity"], scale=options["scale"])
    pool = SystemPool(read_outputs(source, feedback), settings, embedder, feedback)
    if all(len(x.samples) < 2 for x in pool.inputs.values()):
        raise source.error("no two systems have outputs for the same input. Check the inputs' ids.")
    votes = options["votes"]
    rater_votes = read_rater_votes(Source.open(votes), pool.inputs, feedback) if votes else []

    stamp = pool.stamp
    cases = {(key, pair): x for key, own in pool.alignments.items() for pair, x in own.items()}
    rated = separability_results.consistencies(rater_votes)
    consistency = separability_results.by_case(rated)
    results = separability_results.alignment_results(cases, pool.systems, stamp, resampling)
    if rater_votes:
        separabilities = {case: x.separability for case, x in cases.items()}
        results += separability_results.consistency_results(
            separabilities, rated, stamp, resampling
        )
    if options["out"]:
        with atomic_write(options["out"]) as file:
            write = csv_row_writer(file, COLUMNS)
            for (key, pair), alignment in cases.items():
                figures = [*alignment.own, alignment.cross, alignment.separability]
                write([key, *pair, *figures, consistency.get((key, pair))])
    return results
