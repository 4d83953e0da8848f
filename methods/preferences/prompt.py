"""The prompt that asks a model to compare a pair, once in each order."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from annotation.tasktypes.prompting import STRING, Prompter, as_json, field_parts, record_of
from manyvoices.errors import InputError
from manyvoices.records import JSON, ItemRecord
from manyvoices.scoring.preferences.samples import NO_TEXT

if TYPE_CHECKING:
    from methods.preferences.tasks.pairwise import PairLayout, PairwiseTask, StoredChoices  # noqa: F401


class PairwisePrompter(Prompter["PairwiseTask"]):
    max_tokens = 500
    orders = 2

    def layout(self, item: ItemRecord, sample: int) -> JSON:
        return {"left": "ab"[sample % 2]}

    def guidance(self) -> Iterator[str]:
        criteria = self.task.settings.criteria
        yield "You get an input and two outputs for it, called Left and Right. Answer:"
        yield "\n".join(f"- {x.key}: {x.prompt} {x.definition}".rstrip() for x in criteria)
        form = {"reason": "…", "choices": {x.key: "…" for x in criteria}}
        yield (
            f"Reply with one JSON object alone, as in {as_json(form)}. Give your reason first. "
            f"Each choice is one of {as_json(self.task.choices)}."
        )

    def schema(self) -> JSON:
        choice = STRING | {"enum": self.task.choices}
        choices = record_of({x.key: choice for x in self.task.settings.criteria})
        return record_of({"reason": STRING, "choices": choices})

    def parts(self, shown: JSON) -> Iterator[str | JSON]:
        if shown["left"].get("text") == NO_TEXT:
            raise InputError("a model cannot judge pairs whose texts were not imported.")
        named = [
            shown[x] | {"label": x.capitalize()} for x in ("input", "left", "right") if shown[x]
        ]
        return field_parts(named)

    def accept(self, item: ItemRecord, layout: "PairLayout", reply: JSON) -> "StoredChoices":
        """Keeps the model's reason even where people are not asked for one."""
        if not isinstance(reason := reply.get("reason", ""), str):
            raise InputError("the reason must be text.")
        asked = self.task.settings.reason != "off"
        stored = self.task.accept(item, layout, reply | {"reason": reason[:2000] if asked else ""})
        return stored | {"reason": reason} if reason.strip() else stored
