"""The probes that pass from one QAEval step to the next, and who made each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from manyvoices.records import ItemRecord, JudgementRecord, RunRecord, StageRecord
from manyvoices.text.strings import digest

PEOPLE = "people"
# The private field that holds a question's current wording, if it was reworded after showing.
REWORDED = "question_now"


@dataclass(frozen=True, order=True)
class Probe:
    """An expected answer in a reference. Later steps add a question, a summary and its answer.

    It names no system, so two that wrote the same summary share their tasks.
    """

    document: str
    # The reference's place among the document's.
    number: int
    reference: str
    start: int
    end: int
    question: str = ""
    text: str = ""
    answer: str = ""

    @property
    def expected(self) -> str:
        return self.reference[self.start : self.end]

    @property
    def asked(self) -> Self:
        """The probe without its summary and answer."""
        return replace(self, text="", answer="")

    @classmethod
    def of(cls, item: ItemRecord) -> Self:
        given = item.private | item.fields
        if REWORDED in given:
            given["question"] = given[REWORDED]
        return cls(**{x.name: given[x.name] for x in fields(cls) if x.name in given})

    def item(self, shown: tuple[str, ...]) -> ItemRecord:
        """Builds an item whose fields are the `shown` parts. The others are private."""
        private = {name: x for name, x in vars(self).items() if name not in shown and x != ""}
        key = f"{self.document}/{digest(vars(self))[:12]}"
        return ItemRecord(key, {name: getattr(self, name) for name in shown}, private)


def probes_from(stage_type: str, item: ItemRecord, stored: Mapping[str, Any]) -> list[Probe]:
    """Returns the probes that one judgement passes to the next step."""
    if stage_type == "qa_choose":
        return [
            Probe(item.key, number, reference, x["start"], x["end"])
            for number, reference in enumerate(item.fields["references"])
            for marks in stored["answers"][number : number + 1]
            for x in marks
        ]
    if stage_type == "qa_write":
        return [replace(Probe.of(item), question=x)] if (x := stored["question"]) else []
    return [replace(Probe.of(item), answer=x["text"])] if (x := stored["answer"]) else []


def last_run(record: StageRecord) -> RunRecord | None:
    """Returns the latest finished run, which is the only one that is built on or scored."""
    return next((x for x in reversed(record.assistance.runs) if x["done"]), None)


def by_author(
    record: StageRecord,
) -> Iterator[tuple[ItemRecord, list[JudgementRecord], list[JudgementRecord]]]:
    """Yields each item with people's judgements (or their final answer), and with the model's."""
    run = last_run(record)
    for item, judgements in record.by_item():
        people = [x for x in judgements if x.kind != "model"]
        if item.key in record.final:
            people = [JudgementRecord(item.key, record.final[item.key])]
        yield item, people, [x for x in judgements if run and x.annotator == run["name"]]


def model_of(record: StageRecord) -> str:
    """Returns the model's name as a signature gives it."""
    return f"model({run['model']})" if (run := last_run(record)) else ""


def probes_for_next_step(record: StageRecord) -> list[Probe]:
    """Passes on every answer to a question, but in earlier steps only the first judgement."""
    return [
        probe
        for item, people, model in by_author(record)
        for x in (people + model)[: None if record.type == "qa_answer" else 1]
        for probe in probes_from(record.type, item, x.answer)
    ]


def authors(record: StageRecord) -> dict[Probe, str]:
    """Returns who made each probe. One that both a person and the model made is people's."""
    found, name = dict[Probe, str](), model_of(record)
    for item, people, model in by_author(record):
        for author, judgements in ((name, model), (PEOPLE, people)):
            found |= {
                probe: author
                for x in judgements
                for probe in probes_from(record.type, item, x.answer)
            }
    return found
