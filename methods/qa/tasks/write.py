"""`qa_write`: write a question for an answer that was chosen in a reference."""

from random import Random
from typing import TypedDict

from annotation.tasktypes.base import Answer, Hints, InvalidAnswer
from manyvoices.errors import Message
from manyvoices.records import JSON, Coding, ItemRecord, Variable
from manyvoices.scoring.qa.overlap import gives_away
from manyvoices.text.strings import fold
from methods.qa.probes import Probe
from methods.qa.prompt import WritePrompter
from methods.qa.tasks.base import StepTask

MAX_QUESTION = 500


class WrittenQuestion(Answer):
    # Null if no good question can be written.
    question: str | None


class StoredQuestion(TypedDict):
    question: str | None


class WriteTask(StepTask[WrittenQuestion, StoredQuestion]):
    answer_model = WrittenQuestion
    title = "Write the questions"
    purpose = "People write a question for each phrase that was chosen."
    item_noun = "answer"
    instructions = (
        "Write a short question that **the marked words** answer. It must make sense to somebody "
        "who has not read this text, and must not contain its answer."
    )
    source_types = ("qa_choose",)
    passes_on_final_answers = True
    shown = ("reference", "start", "end")

    def prompter(self) -> WritePrompter:
        return WritePrompter(self)

    def check(self, fields: JSON, answer: WrittenQuestion) -> None:
        if answer.question is None:
            return
        if not fold(answer.question):
            raise InvalidAnswer("Write something first.")
        if len(answer.question) > MAX_QUESTION:
            raise InvalidAnswer(Message("Keep it to {n} characters.", n=MAX_QUESTION))
        if gives_away(answer.question, fields["reference"][fields["start"] : fields["end"]]):
            raise InvalidAnswer("The question must not contain its answer.")

    def variables(self) -> dict[str, Variable]:
        return {"question": Variable("The question", "text")}

    def codings(self, item: ItemRecord, stored: StoredQuestion) -> list[Coding]:
        return [Coding("", "question", stored["question"] or "", "text")]

    def readable_answer(self, item: ItemRecord, stored: StoredQuestion) -> list[tuple[str, str]]:
        return [("question", stored["question"] or "No good question can be written")]

    def simulate(self, item: ItemRecord, layout: JSON, hints: Hints, random: Random) -> JSON:
        """Takes the hinted question, or else leaves a gap between the words around the answer."""
        probe = Probe.of(item)
        before, after = probe.reference[: probe.start].split(), probe.reference[probe.end :].split()
        rows = hints.get(probe.document, [])
        questions = [x["question"] for x in rows if x["answer"] == probe.expected]
        questions.append(f"{' '.join([*before[-4:], '___', *after[:4]])[:400]}?")
        fit = (x for x in questions if x and not gives_away(x, probe.expected))
        return {"question": next(fit, None)}
