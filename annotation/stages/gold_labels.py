"""Adds experts' final answers to a stage's gold labels."""

from collections.abc import Iterable, Mapping

from annotation.tasktypes.base import TaskType
from manyvoices.records import JSON, ItemRecord
from manyvoices.tables.label_sets import join_labels


def gold_with_final_answers(
    known: Mapping[str, JSON],
    rulings: Iterable[tuple[TaskType, ItemRecord, JSON]],
    latest: TaskType,
) -> dict[str, JSON]:
    """A final answer counts as a gold label only where it labels the whole item."""
    gold = {name: dict(labels) for name, labels in known.items()}
    for task_type, item, answer in rulings:
        for coding in task_type.codings(item, answer and latest.migrate_answer(answer)):
            if not coding.unit and coding.level in ("nominal", "ordinal", "set"):
                text = join_labels(coding.value) if coding.level == "set" else str(coding.value)
                gold.setdefault(coding.variable, {})[item.key] = text
    return gold
