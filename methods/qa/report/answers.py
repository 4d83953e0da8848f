"""Joins the stages of a QAEval chain into each system's answers, with their verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from manyvoices.inference.judged_values import JudgedValue, majority
from manyvoices.records import JSON, JudgementRecord, StageRecord
from manyvoices.results import Result
from manyvoices.scoring.qa.scores import MODEL, PEOPLE, SummaryAnswer
from methods.qa.probes import Probe, authors, by_author, model_of

STEPS = ("qa_choose", "qa_write", "qa_answer", "qa_verify")
JudgementsByProbe = dict[Probe, list[JudgementRecord]]


@dataclass(frozen=True)
class ScoredAnswers:
    """People's answers, or a model's, with the systems' scores on them."""

    answerer: str
    replies: Sequence[SummaryAnswer]
    # For each check, every system's result over all of its documents.
    results: Mapping[str, Sequence[Result]]


class ChainAnswers:
    """The questions, answers and verdicts that count in a chain, which may end at any step."""

    def __init__(self, records: Sequence[StageRecord]) -> None:
        given = {x.type: x for x in records}
        self.root, writing, self.answering, self.verifying = (
            given.get(x, StageRecord("", x, [], [])) for x in STEPS
        )
        self.chosen = authors(self.root)
        # A question counts only while the judgement that chose its expected answer does too.
        self.written = {
            x: by for x, by in authors(writing).items() if replace(x, question="") in self.chosen
        }
        asked = {Probe.of(x).asked for x in self.answering.items}
        self.questions = sorted(asked & self.written.keys())
        self.dropped = len(asked) - len(self.questions)
        self._answers, self._verdicts = (
            _judgements_by_answerer(self.answering),
            _judgements_by_answerer(self.verifying),
        )
        self.answerers = [x for x in (PEOPLE, MODEL) if any(self._answers[x].values())]

    def replies(self, answerer: str) -> Iterator[SummaryAnswer]:
        for question in self.questions:
            for system, texts in self.root.systems.items():
                if question.document not in texts:
                    continue
                probe = replace(question, text=texts[question.document])
                answers: list[tuple[str | None, str | None]] = [
                    (
                        x.annotator if answerer == PEOPLE else None,
                        (x.answer["answer"] or {}).get("text", ""),
                    )
                    for x in self._answers[answerer].get(probe, [])
                ]
                for annotator, answer in answers or [(None, None if probe.text.strip() else "")]:
                    answered = replace(probe, answer=answer or "")
                    people, model = (
                        _majority(self._verdicts[x].get(answered, [])) for x in (PEOPLE, MODEL)
                    )
                    yield SummaryAnswer(
                        *(system, probe.document, probe.number, question, probe.expected, answer),
                        verdict=bool(people.value) if people else None,
                        judge=bool(model.value) if model else None,
                        annotator=annotator,
                        verdict_without=people.without if people else {},
                    )

    def credits(self, answerer: str, check: str) -> JSON:
        """Returns who took each step behind a score."""
        makers = {
            "chosen": {self.chosen[replace(x, question="")] for x in self.questions},
            "written": {self.written[x] for x in self.questions},
            "answered": {model_of(self.answering) if answerer == MODEL else "people"},
        }
        verifiers = {"verdict": "people", "judge": model_of(self.verifying)}
        makers |= {"verified": {verifiers[check]}} if check in verifiers else {}
        return {step: "+".join(sorted(own)) for step, own in makers.items()}


def _judgements_by_answerer(record: StageRecord) -> dict[str, JudgementsByProbe]:
    rows = [(Probe.of(item), people, model) for item, people, model in by_author(record)]
    return {PEOPLE: {x: own for x, own, _ in rows}, MODEL: {x: own for x, _, own in rows}}


def _majority(judgements: Sequence[JudgementRecord]) -> JudgedValue | None:
    votes = [(x.annotator, x.answer["verdict"] == "correct") for x in judgements]
    return majority(votes) if votes else None
