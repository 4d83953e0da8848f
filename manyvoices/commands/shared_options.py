"""The options that several commands take, and the comparisons that they ask for."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from manyvoices.commands.options import Option
from manyvoices.inference.common_items import common_parts
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result

ADD_ROWS = "Add the missing rows to compare them on all."

Seed = Annotated[int, Option("for random draws", within=(0, 2**63), default=Resampling.seed)]
Pairs = Annotated[bool, Option("compare each two systems")]
EmbeddingModel = Annotated[
    str | None, Option("an embedding model's name or folder (default MiniLM)")
]
BertScoreModel = Annotated[
    str | None, Option("a name or folder, with @N for a layer (default roberta-large)", "MODEL")
]


class IntervalOptions(TypedDict, total=False):
    resamples: Annotated[
        int,
        Option("for the intervals; 0 for none", within=(0, 10**6), default=Resampling.resamples),
    ]
    seed: Seed


class ScoreOptions(IntervalOptions, total=False):
    # `file_command` passes this on to the `Results` that the function returns.
    per_item: Annotated[bool, Option("add a row for each item", default=False)]


def resampling_of(options: IntervalOptions) -> Resampling:
    return Resampling(options["resamples"], options["seed"])


def with_pairs(systems: Sequence[Result], pairs: bool, resampling: Resampling) -> list[Result]:
    compared = paired_comparisons(systems, resampling) if pairs else []
    return [*systems, *(result for pair in compared for result in pair.results)]


def compared_means(
    systems: Sequence[Result],
    noun: str,
    pairs: bool,
    resampling: Resampling,
    feedback: ProgressReporter,
) -> list[Result]:
    """Each system's mean over the items that all of them have, and the pairs if asked for."""
    common = common_parts(systems, noun)
    common.note(feedback, ADD_ROWS)
    return with_pairs(common.means(systems, resampling), pairs, resampling)
