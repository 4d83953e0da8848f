"""Traces derived items back to their source as it is now. Imports no Django.

A later stage's item holds what it was made from: an answer's fingerprint, an output's text, a
board's answers. Each task type's `tracer` compares that with the source. An item whose origin was
excluded, withdrawn, erased or replaced is an orphan, and leaves the results with its judgements.
"""

from collections.abc import Sequence
from dataclasses import replace

from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.capabilities import DerivesItems, SourceHistory
from manyvoices.records import ItemRecord, JudgementRecord, StageRecord, StudyStage
from manyvoices.text.strings import canonical


def source_history(
    now: StageRecord, then: StageRecord | None, updating: bool = False
) -> SourceHistory:
    """`then` is the snapshot that the stage drew on. An update lets go of it."""
    kept = None if then is None or updating else _without_removed(then, now)
    return SourceHistory(now, then, kept)


def without_orphans(parts: Sequence[StudyStage]) -> list[StudyStage]:
    """The stages as results may use them. Each must come after the one that it draws on."""
    found: dict[str, StudyStage] = {}
    for part in parts:
        if part.source in found:
            source = source_history(found[part.source].record, part.drawn_from)
            part = replace(part, record=_traced(part.record, source), drawn_from=source.kept)
        found[part.record.key] = part
    return list(found.values())


def with_items(record: StageRecord, items: Sequence[ItemRecord]) -> StageRecord:
    """The record with these items alone, and with what was said about them."""
    keys = {item.key for item in items}
    return replace(
        record,
        items=items,
        judgements=[judgement for judgement in record.judgements if judgement.item in keys],
        final={key: answer for key, answer in record.final.items() if key in keys},
    )


def _traced(record: StageRecord, source: SourceHistory) -> StageRecord:
    if not record.items:
        return record
    trace = DerivesItems.of(TASK_TYPES[record.type](record.protocols[-1])).origin_tracer(source)
    items = [traced for item in record.items if (traced := trace(item))]
    return record if items == record.items else with_items(record, items)


def _without_removed(then: StageRecord, now: StageRecord) -> StageRecord:
    """A judgement that its author has revised since is still there, as it was."""

    def origin(judgement: JudgementRecord) -> tuple[str, str]:
        return judgement.item, judgement.annotator or canonical(judgement.answer)

    items, counting = {item.key for item in now.items}, set(map(origin, now.judgements))
    return replace(
        then,
        items=[item for item in then.items if item.key in items],
        judgements=[judgement for judgement in then.judgements if origin(judgement) in counting],
        final={key: answer for key, answer in then.final.items() if key in now.final},
    )
