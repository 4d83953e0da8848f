"""What passes from step to step, and whose work it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from manyvoices.records import ItemRecord, JudgementRecord, RunRecord, StageRecord
from manyvoices.text.strings import digest

PEOPLE = "people"
# The private field with the present wording of a question that was shown in an earlier one.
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
        """As it was before it met a summary."""
        return replace(self, text="", answer="")

    @classmethod
    def of(cls, item: ItemRecord) -> Self:
        given = item.private | item.fields
        if REWORDED in given:
            given["question"] = given[REWORDED]
        return cls(**{x.name: given[x.name] for x in fields(cls) if x.name in given})

    def item(self, shown: tuple[str, ...]) -> ItemRecord:
        """All that is not `shown` is private."""
        private = {name: x for name, x in vars(self).items() if name not in shown and x != ""}
        key = f"{self.document}/{digest(vars(self))[:12]}"
        return ItemRecord(key, {name: getattr(self, name) for name in shown}, private)


def probes_from(type_: str, item: ItemRecord, stored: Mapping[str, Any]) -> list[Probe]:
    """What one judgement gives the next step."""
    if type_ == "qa_choose":
        return [
            Probe(item.key, number, reference, x["start"], x["end"])
            for number, reference in enumerate(item.fields["references"])
            for marks in stored["answers"][number : number + 1]
            for x in marks
        ]
    if type_ == "qa_write":
        return [replace(Probe.of(item), question=x)] if (x := stored["question"]) else []
    return [replace(Probe.of(item), answer=x["text"])] if (x := stored["answer"]) else []


def last_run(record: StageRecord) -> RunRecord | None:
    """The latest that has finished. No other run is built on or scored."""
    return next((x for x in reversed(record.assistance.runs) if x["done"]), None)


def by_author(
    record: StageRecord,
) -> Iterator[tuple[ItemRecord, list[JudgementRecord], list[JudgementRecord]]]:
    """Each item with people's judgements, or else their final answer, and with the model's."""
    run = last_run(record)
    for item, own in record.by_item():
        people = [x for x in own if x.kind != "model"]
        if item.key in record.final:
            people = [JudgementRecord(item.key, record.final[item.key])]
        yield item, people, [x for x in own if run and x.annotator == run["name"]]


def model_of(record: StageRecord) -> str:
    """As a signature names it."""
    return f"model({run['model']})" if (run := last_run(record)) else ""


def probes_for_next_step(record: StageRecord) -> list[Probe]:
    """Every answer to a question. In the steps before, the first person's work, or the model's."""
    return [
        probe
        for item, people, model in by_author(record)
        for x in (people + model)[: None if record.type == "qa_answer" else 1]
        for probe in probes_from(record.type, item, x.answer)
    ]


def authors(record: StageRecord) -> dict[Probe, str]:
    """All that a judgement which counts has made. What a person made too is people's."""
    found, name = dict[Probe, str](), model_of(record)
    for item, people, model in by_author(record):
        for author, own in ((name, model), (PEOPLE, people)):
            found |= {
                probe: author for x in own for probe in probes_from(record.type, item, x.answer)
            }
    return found
