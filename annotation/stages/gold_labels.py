"""What experts' final answers add to a stage's known labels. Imports no Django."""

from collections.abc import Iterable, Mapping

from annotation.tasktypes.base import TaskType
from manyvoices.records import JSON, ItemRecord
from manyvoices.tables.label_sets import join_labels


def gold_with_final_answers(
    known: Mapping[str, JSON],
    rulings: Iterable[tuple[TaskType, ItemRecord, JSON]],
    latest: TaskType,
) -> dict[str, JSON]:
    """A final answer is a known label, where it is a label of the whole item."""
    gold = {name: dict(labels) for name, labels in known.items()}
    for task_type, item, answer in rulings:
        for x in task_type.codings(item, answer and latest.migrate_answer(answer)):
            if not x.unit and x.level in ("nominal", "ordinal", "set"):
                text = join_labels(x.value) if x.level == "set" else str(x.value)
                gold.setdefault(x.variable, {})[item.key] = text
    return gold
