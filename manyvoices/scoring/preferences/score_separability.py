from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Unpack

from manyvoices.commands.files import Destination
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    EmbeddingModel,
    resampling_of,
)
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Results
from manyvoices.presentation.tables import ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences import separability_results
from manyvoices.scoring.preferences.command_options import (
    Outputs,
    Similarity,
    VoteScoreOptions,
    vote_options,
)
from manyvoices.scoring.preferences.output_tables import read_outputs
from manyvoices.scoring.preferences.rater_votes import read_rater_votes
from manyvoices.scoring.preferences.sample_pool import SamplePool
from manyvoices.text.embeddings import load_embedder

COLUMNS = (
    *("input_id", "system_a", "system_b", "self_alignment_a", "self_alignment_b"),
    *("cross_alignment", "separability", "consistency"),
)


@file_command
def separability(
    feedback: ProgressReporter,
    table: Outputs,
    *,
    similarity: Similarity = "words",
    model: EmbeddingModel = None,
    scale: Annotated[bool, Option("scale similarities to their range over all inputs")] = False,
    votes: Annotated[Data | None, Option("annotator, prompt, left, right, winner", "TABLE")] = None,
    out: Annotated[Destination, Option("write a row for each input and two systems", "CSV")] = None,
    **options: Unpack[VoteScoreOptions],
) -> Results:
    """How far systems' samples can be told apart, and whether people's votes are then steadier.

    Returns `separability`, `cross_alignment` and each system's `self_alignment`. `votes` add
    `consistency` and `separability_spearman`. `.items` has a row for each input and two systems.
    """
    source, embedder = Source.of(table), partial(load_embedder, model)
    pool = SamplePool(read_outputs(source, feedback), similarity, embedder, feedback, scale)
    if all(len(x.samples) < 2 for x in pool.inputs.values()):
        raise source.error("no two systems have outputs for the same input. Check the inputs' ids.")
    rater_votes = []
    if votes is not None:
        file = Source.of(votes, "votes")
        rater_votes = read_rater_votes(file, pool.inputs, vote_options(options), feedback)

    stamp, resampling = pool.stamp, resampling_of(options)
    cases = {(key, pair): x for key, own in pool.alignments.items() for pair, x in own.items()}
    rated = separability_results.consistencies(rater_votes)
    consistency = separability_results.by_case(rated)
    results = separability_results.alignment_results(cases, pool.systems, stamp, resampling)
    if rater_votes:
        separabilities = {case: x.separability for case, x in cases.items()}
        results += separability_results.consistency_results(
            separabilities, rated, stamp, resampling
        )

    def rows() -> Iterator[Sequence[object]]:
        yield COLUMNS
        for (key, pair), alignment in cases.items():
            figures = [*alignment.own, alignment.cross, alignment.separability]
            yield key, *pair, *figures, consistency.get((key, pair))

    items = ResultTable(rows)
    if out:
        items.write(out)
    return Results(results, items=items)
