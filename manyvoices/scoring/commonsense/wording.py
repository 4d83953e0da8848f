"""The texts by which the language of a set of questions is told."""

from collections.abc import Iterable, Iterator

from manyvoices.scoring.commonsense.questions import Question


def question_texts(questions: Iterable[Question]) -> Iterator[str]:
    """Systems' answers are not among them, so that no system decides which model scores it."""
    for question in questions:
        yield f"{question.context} {question.text}"
        yield " ".join(question.answers)
