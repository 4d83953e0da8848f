"""Pools the answers to each question over the versions of a stage's protocol."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from analysis.report.variables import variable_names
from annotation.tasktypes.form.questions import FormQuestion
from annotation.tasktypes.form.task import FormTask
from manyvoices.records import StageRecord


@dataclass
class PooledQuestion:
    """A question in its latest wording, with every answer that is comparable under it."""

    # The question's key. After a change of shape, the earlier answers have `key@version`.
    name: str
    question: FormQuestion
    current: bool
    # The latest label of every category that any pooled version offered.
    categories: dict[str, str] = field(default_factory=dict)
    by_item: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    # Who gave each of those answers. None where an import did not say.
    annotators: dict[str, list[str | None]] = field(default_factory=lambda: defaultdict(list))


def pool(record: StageRecord) -> list[PooledQuestion]:
    """Pools people's first answers. The current questions come in order, and then earlier ones."""
    found: dict[str, PooledQuestion] = {}
    names = variable_names(record)
    forms = [FormTask(settings) for settings in record.protocols]
    for version, form in reversed(list(enumerate(forms, 1))):
        for question in form.questions_as_read:
            name = names[version, question.key]
            pooled = found.setdefault(
                name, PooledQuestion(name, question, version == len(record.protocols))
            )
            for key, label in question.categories.items():
                pooled.categories.setdefault(key, label)

    for judgement in record.judgements:
        if judgement.kind != "model" and not judgement.repeat:
            for key, value in forms[judgement.protocol - 1].as_read(judgement.answer).items():
                pooled = found[names[judgement.protocol, key]]
                pooled.by_item[judgement.item].append(value)
                pooled.annotators[judgement.item].append(judgement.annotator)
    return [pooled for pooled in found.values() if pooled.current or pooled.by_item]
