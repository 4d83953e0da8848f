"""The base of the QAEval steps that derive their items from the step before."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from annotation.tasktypes.base import A, Stored, TaskType
from annotation.tasktypes.capabilities import (
    DerivesItems,
    Promptable,
    Pruner,
    SourceHistory,
    Tracer,
    Upstream,
)
from manyvoices.errors import InputError
from manyvoices.records import JSON, ItemRecord, StageRecord
from manyvoices.settings_schema import Settings
from manyvoices.text.strings import digest, is_rewording
from methods.qa.probes import REWORDED, Probe, authors, by_author, probes_for_next_step, probes_from

EXAMPLE = Probe(
    *("ferry", 0, "A storm stops the ferry on Friday.", 0, 7, "What stops the ferry?"),
    *("No ferry sails on Friday, because of high winds.", "high winds"),
)


class QASettings(Settings):
    pass


class StepTask(DerivesItems, Promptable, TaskType[QASettings, A, Stored]):
    settings_model = QASettings
    passes_on_model_runs = True
    # The parts of a probe that annotators see.
    shown: ClassVar[tuple[str, ...]]

    def probes(self, upstream: Upstream) -> Iterable[Probe]:
        return probes_for_next_step(upstream.source)

    def origin(self, probe: Probe) -> Probe:
        """Returns an item's probe as the step before made it."""
        return probe

    def derive_items(self, upstream: Upstream) -> list[ItemRecord]:
        source = upstream.source
        if not any(people or model for _, people, model in by_author(source)):
            raise InputError(
                f"the stage {source.key!r} has no work yet, by people or by a model's finished run."
            )
        if not (probes := set(self.probes(upstream))):
            upstream.feedback.note(f"The work in the stage {source.key!r} leaves nothing to ask.")
        items = [x.item(self.shown) for x in probes - set(map(Probe.of, upstream.begun))]
        # Sorting by hash mixes the systems, so a task's place gives none away.
        return sorted(items, key=lambda x: digest(x.key))

    def origin_tracer(self, source: SourceHistory) -> Tracer:
        """A task stays while the step before still makes it, even with a reworded question."""
        questions = defaultdict(list)
        for probe in sorted(authors(source.now)):
            questions[replace(probe, question="")].append(probe.question)
        systems = source.now.systems.values()

        def trace(item: ItemRecord) -> ItemRecord | None:
            probe = Probe.of(item)
            if probe.text and all(own.get(probe.document) != probe.text for own in systems):
                return None
            asked = questions.get(replace(self.origin(probe), question=""), [])
            if probe.question in asked:
                return item
            for question in (x for x in asked if is_rewording(x, probe.question)):
                return replace(item, private=item.private | {REWORDED: question})
            return None

        return trace

    def erasure_pruner(self, source: StageRecord) -> Pruner:
        items = {x.key: x for x in source.items}
        kept = {
            probe
            for judgement in source.judgements
            for probe in probes_from(source.type, items[judgement.item], judgement.answer)
        }
        return lambda item, answers: (
            (item, answers) if self.origin(Probe.of(item)) in kept else None
        )

    def example(self) -> ItemRecord:
        return EXAMPLE.item(self.shown)

    def show(self, fields: JSON, layout: JSON) -> JSON:
        """Sends a reference in three parts: before the expected answer, that answer, and after."""
        shown = {name: fields[name] for name in self.shown if name not in ("start", "end")}
        if text := shown.get("reference"):
            start, end = fields["start"], fields["end"]
            shown["reference"] = [text[:start], text[start:end], text[end:]]
        return shown

    def summary(self, item: ItemRecord) -> str:
        texts = self.readable_fields(item)
        return " · ".join(
            texts[x] for x in ("question", "expected", "answer", "text") if x in texts
        )

    def readable_fields(self, item: ItemRecord) -> JSON:
        texts = {name: x for name, x in item.fields.items() if isinstance(x, str)}
        return texts | ({"expected": Probe.of(item).expected} if "reference" in texts else {})
