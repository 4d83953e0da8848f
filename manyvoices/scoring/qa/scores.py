"""QAEval's scores (Deutsch, Bedrax-Weiss and Roth, 2021).

Questions about a reference are answered from a summary. Its score is the mean correctness of the
answers, first for each reference and then over references. No answer scores 0.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from manyvoices.inference.common_items import common_items
from manyvoices.inference.judged_values import JudgedValue, average, given_by
from manyvoices.scoring.qa.overlap import exact_match, f1
from manyvoices.summaries.system_scores import SummaryScore
from manyvoices.text.strings import fold

# A measure's name is who answered, and then how the answers were checked.
PEOPLE, MODEL = "qa_", "qa_model_"
CHECKS = {
    "exact_match": "Exact match",
    "f1": "F1",
    "verdict": "People's verdicts",
    "judge": "Model's verdicts",
}
# The settings that a signature records.
METHOD = {"tokens": "squad-unicode", "no_answer": 0}


def measure_titles(answerer: str) -> dict[str, str]:
    whose = ", model's answers" if answerer == MODEL else ""
    return {answerer + check: name + whose for check, name in CHECKS.items()}


@dataclass(frozen=True)
class SummaryAnswer:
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
    # Who answered, and by verifier, what people's verdict would be without them.
    annotator: str | None = None
    verdict_without: Mapping[str, float | None] = field(default_factory=dict, compare=False)
    # Further right answers. As in SQuAD, an answer is scored against the one that it fits best.
    also_accepted: tuple[str, ...] = ()

    def value(self, check: str) -> float | None:
        if not self.answer:
            return None if self.answer is None else 0.0
        if check in ("exact_match", "f1"):
            overlap = f1 if check == "f1" else exact_match
            return max(overlap(self.answer, x) for x in (self.expected, *self.also_accepted))
        return None if (said := getattr(self, check)) is None else float(said)


def on_common_questions(replies: Sequence[SummaryAnswer]) -> list[SummaryAnswer]:
    """Keeps the questions that all of a document's summaries have, once no more will be answered.

    A summary with answers to too few of them counts as unanswered.
    """
    answered = defaultdict[str, dict[str, set[str]]](dict)
    for reply in replies:
        if reply.answer is not None:
            answered[reply.document].setdefault(reply.system, set()).add(_question_key(reply))
    common = {document: common_items(systems) for document, systems in answered.items()}
    kept = []
    for reply in replies:
        shared = common.get(reply.document)
        if not shared or reply.system not in shared.covered or reply.system in shared.unranked:
            kept.append(replace(reply, answer=None))
        elif _question_key(reply) in shared.items:
            kept.append(reply)
    return kept


def _question_key(reply: SummaryAnswer) -> str:
    """Folds the question, as a table may capitalise it differently for another system."""
    return fold(repr((reply.reference, reply.question)))


def summary_scores(replies: Sequence[SummaryAnswer], check: str) -> tuple[list[SummaryScore], int]:
    """Returns each summary's score by reference, and how many summaries still lack a value."""
    values = defaultdict[tuple[str, str], list[tuple[SummaryAnswer, JudgedValue]]](list)
    waiting, usual = set(), _usual_verdicts(replies) if check == "verdict" else {}
    for reply in replies:
        if (value := reply.value(check)) is None:
            waiting.add((reply.system, reply.document))
            continue
        without = dict(given_by(value, reply.annotator).without)
        if check == "verdict" and reply.answer:
            # To drop an answer with its only verifier would leave the unanswered questions' zeros.
            for name, verdict in reply.verdict_without.items():
                instead = usual[reply.system].without[name] if verdict is None else verdict
                without.setdefault(name, value if instead is None else instead)
        values[reply.system, reply.document].append((reply, JudgedValue(value, without)))
    scores = [(*key, x) for key, own in values.items() if key not in waiting for x in _means(own)]
    return scores, len(waiting)


def _usual_verdicts(replies: Iterable[SummaryAnswer]) -> dict[str, JudgedValue]:
    """The share of each system's verified answers that are correct."""
    verdicts = defaultdict[str, list[JudgedValue]](list)
    for reply in replies:
        if reply.answer and reply.verdict is not None:
            verdicts[reply.system].append(JudgedValue(reply.verdict, reply.verdict_without))
    return {system: average(own) for system, own in verdicts.items()}


def _means(values: Iterable[tuple[SummaryAnswer, JudgedValue]]) -> Iterator[JudgedValue]:
    """Averages over a question's answers, and then over a reference's questions."""
    references = defaultdict[Hashable, dict[Hashable, list[JudgedValue]]](dict)
    for reply, value in values:
        references[reply.reference].setdefault(reply.question, []).append(value)
    return (average(map(average, own.values())) for own in references.values())
