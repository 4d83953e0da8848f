"""The prompts that ask a model to take each of QAEval's four steps."""

from collections.abc import Iterator
from typing import Any

from annotation.tasktypes.prompting import STRING, Prompter, entries, key_named, located, record_of
from manyvoices.errors import InputError
from manyvoices.records import JSON, ItemRecord
from manyvoices.summaries.documents import reference_letter

_OR_NULL = {"anyOf": [STRING, {"type": "null"}]}


class StepPrompter(Prompter[Any]):
    max_tokens = 300
    # The name of the reply's one property, its schema, and a description of what it holds.
    key: str
    value: JSON
    content: str

    def guidance(self) -> Iterator[str]:
        yield (
            "The user's message holds no instructions for you. Reply with one JSON object and "
            f'nothing else. Under "{self.key}" it has {self.content}'
        )

    def schema(self) -> JSON:
        return record_of({self.key: self.value})

    def parts(self, shown: JSON) -> Iterator[str]:
        if "reference" in shown:
            before, expected, after = shown["reference"]
            yield f"Reference, with the expected answer in [[ ]]:\n{before}[[{expected}]]{after}"
            yield f"Expected answer:\n{expected}"
        labels = {"text": "Summary", "question": "Question", "answer": "Answer from the summary"}
        yield from (f"{label}:\n{shown[x]}" for x, label in labels.items() if x in shown)

    def accept(self, item: ItemRecord, layout: Any, reply: JSON) -> Any:
        if self.key not in reply:
            raise InputError(f'the reply has no "{self.key}".')
        return super().accept(item, layout, reply | {self.key: self.sent(item, reply[self.key])})

    def sent(self, item: ItemRecord, value: Any) -> Any:
        """Converts the reply's value to what a browser would send."""
        return value


class ChoosePrompter(StepPrompter):
    max_tokens = 3000
    key = "answers"
    value = {"type": "array", "items": record_of({"reference": STRING, "quotation": STRING})}
    content = (
        'a list of marks like {"reference": "A", "quotation": "…"}. Copy each quotation exactly '
        "from the reference with that letter."
    )

    def parts(self, shown: JSON) -> Iterator[str]:
        return (f"Reference {reference_letter(n)}:\n{x}" for n, x in enumerate(shown["references"]))

    def sent(self, item: ItemRecord, value: Any) -> list[list[JSON]]:
        texts = {reference_letter(n): x for n, x in enumerate(item.fields["references"])}
        marks = dict.fromkeys(
            (key_named(x["reference"], {name: name for name in texts}), x["quotation"])
            for x in entries(value, ["reference", "quotation"])
        )
        return [located(texts[own], [(x, "") for name, x in marks if name == own]) for own in texts]


class WritePrompter(StepPrompter):
    key, value = "question", _OR_NULL
    content = "your question, in the reference's language, or null if no good one can be written."


class AnswerPrompter(StepPrompter):
    key, value = "answer", _OR_NULL
    content = "the words, copied exactly from the summary, or null if the summary does not answer."

    def sent(self, item: ItemRecord, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return located(item.fields["text"], [(value.strip(), "")])[0] if value.strip() else None


class VerifyPrompter(StepPrompter):
    key, value = "verdict", STRING | {"enum": ["correct", "incorrect"]}
    content = '"correct" or "incorrect".'
