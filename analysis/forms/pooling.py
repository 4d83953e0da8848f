"""Pools the answers to each question over the versions of a stage's protocol."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from annotation.forms.base import Question
from annotation.records import StageRecord
from annotation.tasktypes.form import FormTask


@dataclass
class Pooled:
    """A question in its latest wording, with every answer that is comparable under it."""

    # The question's key. After a change of shape, the earlier answers have `key@version`.
    name: str
    question: Question
    current: bool
    # The latest label of every category that any pooled version offered.
    categories: dict[str, str] = field(default_factory=dict)
    by_item: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))


def pool(record: StageRecord) -> list[Pooled]:
    """The current questions in order, then earlier ones that were answered. People only."""
    found: dict[tuple[object, ...], Pooled] = {}
    of_version: dict[tuple[int, str], Pooled] = {}
    for version, settings in reversed(list(enumerate(record.protocols, 1))):
        for question in FormTask(settings).settings.questions:
            identity = (question.key, *question.shape)
            if identity not in found:
                taken = any(other.name == question.key for other in found.values())
                name = f"{question.key}@{version}" if taken else question.key
                found[identity] = Pooled(name, question, version == len(record.protocols))
            pooled = of_version[version, question.key] = found[identity]
            for key, label in question.categories.items():
                pooled.categories.setdefault(key, label)

    for judgement in record.judgements:
        if judgement.kind != "model":
            for key, value in judgement.answer.items():
                of_version[judgement.protocol, key].by_item[judgement.item].append(value)
    return [pooled for pooled in found.values() if pooled.current or pooled.by_item]
