from typing import Annotated, Unpack

from manyvoices.commands.files import Destination
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.errors import listed
from manyvoices.files.source import Data, Source
from manyvoices.presentation.tables import ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.command_options import MatchingName, MatchOptions, matcher
from manyvoices.scoring.commonsense.matching import METHODS
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.predictions import read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference

COLUMNS = ("item", "answer", "count", "cluster", "system")


@file_command
def match(
    feedback: ProgressReporter,
    reference: Annotated[Data, Option("clusters in ProtoQA's layout", required_flag=True)],
    predictions: Annotated[Data, Option("a cluster column is ignored", required_flag=True)],
    *,
    matching: MatchingName = None,
    out: Annotated[Destination, Option("write the matches", "CSV", required_flag=True)] = None,
    **options: Unpack[MatchOptions],
) -> ResultTable:
    """Match systems' answers to clusters automatically.

    Returns a table with the columns `item`, `answer`, `count` and `cluster`, and `system` if the
    predictions name systems. The cluster is `wrong` when none fits, and a tie splits the count.
    """
    clusters, source = Source.of(reference, "reference"), Source.of(predictions, "predictions")
    automatic, rows = matcher(options, matching=matching), []
    how = METHODS[automatic.matching or "embeddings"]
    questions = [x for x in read_reference(clusters, feedback) if x.clusterings and x.raw]
    if not questions:
        raise clusters.error("has no clusters. Make some with: manyvoices cluster")
    systems, automatic = read_predictions(source), matcher_for_language(automatic, questions)
    for done, question in enumerate(questions):
        feedback.progress("Matching answers", done, len(questions))
        rows += [
            (question.id, each.answer, _whole(each.count), each.cluster, name)
            for name, given in systems.items()
            for each in automatic.match(
                question, question.clusterings[0], given.get(question.id, []), how
            )
        ]
    ids = {key for given in systems.values() for key in given}
    if not rows:
        raise source.error(f"none of its ids ({listed(sorted(ids), 3)}) is in the reference.")
    if unknown := ids - {question.id for question in questions}:
        feedback.note(f"Left out for lack of clusters: {listed(sorted(unknown))}.")

    width = 4 if list(systems) == [source.stem] else 5
    matches = ResultTable(lambda: (row[:width] for row in (COLUMNS, *rows)))
    if out:
        matches.write_with_receipt(out)
    return matches


def _whole(count: float) -> float:
    """A count is written without a decimal point, unless a tie has split it."""
    return count if count % 1 else int(count)
