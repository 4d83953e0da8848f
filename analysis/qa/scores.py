"""QAEval's measures, and the means that lead from answers to a system's score."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from analysis.pyramids.scores import Score
from annotation.qa.overlap import exact_match, f1

# A measure's name is who answered, and then how the answers were checked.
PEOPLE, MODEL = "qa_", "qa_model_"
CHECKS = {
    "exact_match": "Exact match",
    "f1": "F1",
    "verdict": "People's verdicts",
    "judge": "Model's verdicts",
}
# In a signature.
METHOD = {"tokens": "squad-unicode", "no_answer": 0}


def names(answerer: str) -> dict[str, str]:
    whose = ", model's answers" * (answerer == MODEL)
    return {answerer + check: name + whose for check, name in CHECKS.items()}


@dataclass(frozen=True)
class Reply:
    """One answer to one question from one summary."""

    system: str
    document: str
    reference: Hashable
    question: Hashable
    expected: str
    # Empty if the summary does not answer the question, and None until somebody has tried.
    answer: str | None
    # Whether people, and a model, found it correct.
    verdict: bool | None = None
    judge: bool | None = None

    def value(self, check: str) -> float | None:
        if not self.answer:
            return None if self.answer is None else 0.0
        if check in ("exact_match", "f1"):
            return (f1 if check == "f1" else exact_match)(self.answer, self.expected)
        return None if (said := getattr(self, check)) is None else float(said)


def summary_scores(replies: Iterable[Reply], check: str) -> tuple[list[Score], int]:
    """Each reference's score for each summary, and how many summaries lack a value for one."""
    values = defaultdict[tuple[str, str], list[tuple[Reply, float]]](list)
    waiting = set()
    for reply in replies:
        if (value := reply.value(check)) is None:
            waiting.add((reply.system, reply.document))
        else:
            values[reply.system, reply.document].append((reply, value))
    found = [(*key, x) for key, own in values.items() if key not in waiting for x in _means(own)]
    return found, len(waiting)


def _means(values: Iterable[tuple[Reply, float]]) -> Iterator[float]:
    """Over a question's answers, and then over a reference's questions."""
    references = defaultdict[Hashable, dict[Hashable, list[float]]](dict)
    for reply, value in values:
        references[reply.reference].setdefault(reply.question, []).append(value)
    return (fmean(map(fmean, own.values())) for own in references.values())
