from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from manyvoices.commands.files import Destination
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option, as_list
from manyvoices.commands.shared_options import (
    EmbeddingModel,
)
from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.presentation.tables import ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.command_options import Outputs, Similarity
from manyvoices.scoring.preferences.output_tables import COLUMN_ALIASES, read_outputs
from manyvoices.scoring.preferences.sample_pool import SamplePool
from manyvoices.text.embeddings import load_embedder


@file_command
def baselines(
    feedback: ProgressReporter,
    table: Outputs,
    *,
    method: Annotated[
        Literal["mbr", "consensus"], Option("the most central sample, or what samples share")
    ],
    share: Annotated[float, Option("of the samples that a consensus needs")] = 0.5,
    system: Annotated[
        str | Sequence[str], Option("only these systems", "NAME", several="repeated")
    ] = (),
    similarity: Similarity = "words",
    model: EmbeddingModel = None,
    out: Annotated[Destination, Option("write the outputs", "CSV", required_flag=True)] = None,
) -> ResultTable:
    """Make minimum Bayes risk or consensus outputs from systems' samples.

    Returns a table with the columns `input_id`, `input`, `system` and `output`, which has one
    output for each input and system.
    """
    if not 0 < share <= 1:
        raise InputError("--share must be above 0, and at most 1.")
    source, embedder = Source.of(table), partial(load_embedder, model)
    pool = SamplePool(read_outputs(source, feedback), similarity, embedder, feedback)
    given = set(pool.systems)
    for name in sorted(set(as_list(system)) or given):
        if method == "mbr":
            pool.add_minimum_risk(name)
        else:
            pool.add_consensus(name, share)
    rows = [
        (key, entry.content.text, name, samples[0].text)
        for key, entry in pool.inputs.items()
        for name, samples in entry.samples.items()
        if name not in given
    ]
    if not rows:
        raise source.error(" ".join(["gives no baseline.", *feedback.notes[-3:]]))
    outputs = ResultTable(lambda: iter([tuple(COLUMN_ALIASES), *rows]))
    if out:
        outputs.write_with_receipt(out)
    return outputs
