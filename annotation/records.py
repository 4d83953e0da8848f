"""A stage's data as plain values: what a snapshot holds, and all that a task type sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

JSON = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ItemRecord:
    key: str
    fields: JSON
    # Like the key, these never reach a browser.
    private: JSON = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class JudgementRecord:
    item: str
    answer: JSON
    annotator: str | None = None
    kind: str = "person"
    protocol: int = 1


@dataclass(frozen=True)
class StageRecord:
    key: str
    type: str
    items: Sequence[ItemRecord]
    # Only those that count.
    judgements: Sequence[JudgementRecord]
    # For each system, its output by the key of an item in the first stage of the chain.
    systems: Mapping[str, JSON] = field(default_factory=dict)

    def by_item(self) -> list[tuple[ItemRecord, list[JudgementRecord]]]:
        judgements: dict[str, list[JudgementRecord]] = {item.key: [] for item in self.items}
        for judgement in self.judgements:
            judgements[judgement.item].append(judgement)
        return [(item, judgements[item.key]) for item in self.items]
