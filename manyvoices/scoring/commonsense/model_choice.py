"""Gives a matcher the embedding model for the language of its questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.questions import Question


def matcher_for_language(matcher: Matcher, questions: Sequence[Question]) -> Matcher:
    """One model serves all the questions. It is still loaded only if it is needed."""
    embedder = cache(lambda: matcher.embedder().for_texts(question_texts(questions)))
    return replace(matcher, embedder=embedder, _last=None)


def question_texts(questions: Iterable[Question]) -> Iterator[str]:
    """Yields the texts that decide the language. Systems' answers must not choose the model."""
    for question in questions:
        yield f"{question.context} {question.text}"
        yield " ".join(question.answers)
