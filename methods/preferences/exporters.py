"""Writes people's votes into an export, in the layout that `score preferences` reads."""

import io
from collections.abc import Iterator
from itertools import chain

from analysis.paper.sources import PaperSources
from manyvoices.files.writers import write_rows
from manyvoices.records import StageRecord
from methods.preferences.tasks.pairwise import by_conversation, votes_in

WINNERS = {1.0: "left", 0.5: "tie", 0.0: "right"}


def export_files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    for stage in sources.stages:
        if stage.record.type == "pairwise":
            yield from _votes(stage.record)


def _votes(record: StageRecord) -> Iterator[tuple[str, str]]:
    """Yields a table of people's votes for each criterion."""
    people = [x for x in record.judgements if x.kind != "model" and not x.repeat]
    header = ("left", "right", "winner", "prompt", "annotator", "annotator_kind", "criterion")
    for key in dict.fromkeys(key for x in people for key in x.answer["choices"]):
        rows = (
            (*x[:2], WINNERS[x.score], by_conversation(x).input, by.annotator, by.kind, key)
            for by, x in votes_in(record, people, key)
        )
        write_rows(table := io.StringIO(), chain([header], rows))
        yield f"preferences/{record.key}/{key}.csv", table.getvalue()
