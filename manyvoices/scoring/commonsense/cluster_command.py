from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Unpack

from manyvoices.commands.files import Destination
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.files.source import Data, Source
from manyvoices.files.writers import atomic_write, json_line
from manyvoices.presentation.tables import Record, ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.command_options import ClusteringName, ClusterOptions, matcher
from manyvoices.scoring.commonsense.model_choice import matcher_for_language
from manyvoices.scoring.commonsense.protoqa import read_reference, reference_record
from manyvoices.text.strings import counted


class Clusters(ResultTable):
    """A row for each answer in each cluster. Its `records` and its file have ProtoQA's layout."""

    def __init__(self, records: list[Record]) -> None:
        super().__init__(self._answer_rows)
        self._records = records

    @property
    def records(self) -> list[Record]:
        return self._records

    def write(self, path: str | PathLike[str]) -> None:
        with atomic_write(Path(path)) as file:
            file.writelines(map(json_line, self._records))

    @property
    def _size(self) -> str:
        return counted(len(self._records), "question")

    def _answer_rows(self) -> Iterator[Sequence[object]]:
        yield "item", "cluster", "answer", "count"
        for record in self._records:
            item, counts = record["metadata"]["id"], record["answers"]["raw"]
            for key, members in record["answers"]["clusters"].items():
                yield from ((item, key, answer, counts[answer]) for answer in members["answers"])


@file_command
def cluster(
    feedback: ProgressReporter,
    reference: Annotated[Data, Option("answers in ProtoQA's layout")],
    *,
    clustering: ClusteringName = None,
    out: Annotated[Destination, Option("write the clusters", "JSONL", required_flag=True)] = None,
    **options: Unpack[ClusterOptions],
) -> Clusters:
    """Cluster people's answers automatically.

    Returns a table with the columns `item`, `cluster`, `answer` and `count`, which `match` and
    `score.distribution` take as their reference. Its `records` are in ProtoQA's layout.
    """
    # Faults in the file's own clusters do not matter here, so they are not reported.
    questions = read_reference(Source.of(reference, "reference"), ProgressReporter())
    automatic, records = matcher_for_language(matcher(options, clustering), questions), []
    for done, question in enumerate(questions):
        feedback.progress("Clustering answers", done, len(questions))
        records.append(reference_record(question, automatic.cluster(question)))
    clusters = Clusters(records)
    if out:
        clusters.write_with_receipt(out)
    return clusters
