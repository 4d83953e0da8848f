"""Gives a matcher the embedding model for the language of its questions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.questions import Question
from manyvoices.scoring.commonsense.wording import question_texts


def suited_matcher(matcher: Matcher, questions: Sequence[Question]) -> Matcher:
    """One model serves all the questions. It is still loaded only if it is needed."""
    embedder = cache(lambda: matcher.embedder().for_texts(question_texts(questions)))
    return replace(matcher, embedder=embedder, _last=None)
