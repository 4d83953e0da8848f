"""The prompt that asks a model for free answers to a question."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from annotation.tasktypes.prompting import STRING, Prompter, record_of
from manyvoices.records import JSON
from manyvoices.scoring.commonsense.questions import Prediction
from manyvoices.text.strings import counted

if TYPE_CHECKING:
    from methods.commonsense.tasks.collect import CollectTask


class CollectPrompter(Prompter["CollectTask"]):
    def __init__(self, task: "CollectTask") -> None:
        super().__init__(task)
        self.max_tokens = min(100 + task.settings.max_answers * task.settings.max_length // 2, 4000)

    def guidance(self) -> Iterator[str]:
        limits = self.task.settings
        fewest = f"{limits.min_answers} to " if limits.min_answers < limits.max_answers else ""
        number = f"{fewest}{limits.max_answers} different answers, each"
        yield (
            'Reply with one JSON object and nothing else: {"answers": ["…"]}. Give '
            f"{number if limits.max_answers > 1 else 'one answer,'} of at most "
            f"{counted(limits.max_length, 'character')}."
        )

    def schema(self) -> JSON:
        limits = self.task.settings
        bounds = {"minItems": limits.min_answers, "maxItems": limits.max_answers}
        return record_of({"answers": {"type": "array", "items": STRING} | bounds})

    def parts(self, shown: JSON) -> Iterator[str | JSON]:
        yield from (shown["context"], shown["question"])

    def output(self, answers: Sequence[JSON]) -> list[JSON]:
        counts = Counter(text for x in answers for text in x["answers"])
        return [asdict(Prediction(text, count)) for text, count in counts.most_common()]
