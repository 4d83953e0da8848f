"""Traces derived items back to their source as it is now.

A later stage's item records what it was made from, such as an answer's fingerprint or an output's
text. The task type's `origin_tracer` compares that with the source. An item whose origin was
excluded, withdrawn, erased or replaced is an orphan, and leaves the results with its judgements.
"""

from collections.abc import Sequence
from dataclasses import replace

from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.capabilities import DerivesItems, SourceHistory
from manyvoices.judgement_table import JudgementTable
from manyvoices.records import ItemRecord, JudgementRecord, StageRecord, StudyStage
from manyvoices.text.strings import canonical


def source_history(
    now: StageRecord, then: StageRecord | None, updating: bool = False
) -> SourceHistory:
    """`then` is the snapshot that the stage drew on. With `updating`, nothing of it is kept."""
    kept = None if then is None or updating else _without_removed(then, now)
    return SourceHistory(now, then, kept)


def without_orphans(stages: Sequence[StudyStage]) -> list[StudyStage]:
    """Removes the orphans from each stage. A stage must come after the one that it draws on."""
    by_key: dict[str, StudyStage] = {}
    for stage in stages:
        if stage.source in by_key:
            source = source_history(by_key[stage.source].record, stage.drawn_from)
            stage = replace(stage, record=_traced(stage.record, source), drawn_from=source.kept)
        by_key[stage.record.key] = stage
    return list(by_key.values())


def with_items(record: StageRecord, items: Sequence[ItemRecord]) -> StageRecord:
    """The record cut down to these items, with their judgements and final answers."""
    keys = {item.key for item in items}
    table = JudgementTable.of(record.judgements)
    return replace(
        record,
        items=items,
        judgements=table.take(table.item.where(keys.__contains__)),
        final={key: answer for key, answer in record.final.items() if key in keys},
    )


def _traced(record: StageRecord, source: SourceHistory) -> StageRecord:
    if not record.items:
        return record
    trace = DerivesItems.of(TASK_TYPES[record.type](record.protocols[-1])).origin_tracer(source)
    items = [traced for item in record.items if (traced := trace(item))]
    return record if items == record.items else with_items(record, items)


def _without_removed(then: StageRecord, now: StageRecord) -> StageRecord:
    """The snapshot less what has been taken out since. A judgement that was only revised stays."""

    def origin(judgement: JudgementRecord) -> tuple[str, str]:
        return judgement.item, judgement.annotator or canonical(judgement.answer)

    items, counting = {item.key for item in now.items}, set(map(origin, now.judgements))
    return replace(
        then,
        items=[item for item in then.items if item.key in items],
        judgements=[judgement for judgement in then.judgements if origin(judgement) in counting],
        final={key: answer for key, answer in then.final.items() if key in now.final},
    )
