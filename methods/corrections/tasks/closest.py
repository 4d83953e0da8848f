"""`closest`: correct a system's output as little as possible. That text is its closest gold."""

from annotation.tasktypes.capabilities import DerivesItems, SourceHistory, Tracer, Upstream
from manyvoices.errors import InputError
from manyvoices.records import JSON, ItemRecord, StageRecord
from manyvoices.scoring.corrections.files import is_reference
from manyvoices.scoring.corrections.tokens import tokens
from manyvoices.settings_schema import Settings
from manyvoices.text.strings import digest
from methods.corrections.tasks.base import BaseCorrectionTask
from methods.corrections.tasks.correction import CorrectionTask


class ClosestSettings(Settings):
    pass


class ClosestTask(DerivesItems, BaseCorrectionTask[ClosestSettings]):
    settings_model = ClosestSettings
    title = "Correct the outputs"
    purpose = "People correct a system's output as little as they can."
    instructions = (
        "Somebody has tried to correct the original. Finish their work with **as few changes as "
        "you can**, so that the sentence is correct and means what the original does. Keep their "
        "changes wherever those are right."
    )
    source_types = ("correction",)
    judges_outputs = True
    needs_judgements = False

    def derive_items(self, upstream: Upstream) -> list[ItemRecord]:
        """An output that several systems or ranks gave is one item."""
        record, items = upstream.source, dict[str, ItemRecord]()
        if not (systems := [x for name, x in record.systems.items() if not is_reference(name)]):
            raise InputError("there is nothing to correct yet. Add a system's outputs first.")
        for item, sentence in zip(record.items, sentences_of(record), strict=True):
            for text in (x for outputs in systems for x in outputs.get(item.key, {}).values()):
                fields = sentence | {"text": text}
                key = output_key(item.key, fields)
                items[key] = items.get(key) or ItemRecord(key, fields, {"sentence": item.key})
        begun = {item.key for item in upstream.begun}
        # Sorting by hash mixes the systems and ranks, so a task's place gives none away.
        return [items[key] for key in sorted(items.keys() - begun, key=digest)]

    def origin_tracer(self, source: SourceHistory) -> Tracer:
        """A task stays while some system still gives its text for its sentence."""
        record = source.now
        systems = [own for name, own in record.systems.items() if not is_reference(name)]
        given = {
            output_key(item.key, sentence | {"text": text})
            for item, sentence in zip(record.items, sentences_of(record), strict=True)
            for system in systems
            for text in system.get(item.key, {}).values()
        }
        return lambda item: (
            item if output_key(item.private["sentence"], item.fields) in given else None
        )

    def can_ask(self, item: ItemRecord) -> bool:
        return bool(self.summary(item))

    def example(self) -> ItemRecord:
        texts = {
            "source": "She have finished it yesterday.",
            "text": "She has finished it yesterday.",
        }
        return ItemRecord("", texts | {"tokenised": False})


def sentences_of(record: StageRecord) -> list[JSON]:
    """Returns the texts of a `correction` stage's items, under its latest settings."""
    task_type = CorrectionTask(record.protocols[-1] if record.protocols else {})
    return [task_type.texts(item.fields) for item in record.items]


def output_key(sentence: str, fields: JSON) -> str:
    """Returns an item key that is the same for outputs that differ only in their spaces."""
    cut = [tokens(fields[name], fields["tokenised"]) for name in ("source", "text")]
    return f"{sentence}/{digest(cut)[:10]}"
