"""Which of an earlier stage's answers a form's verdicts accept, and how each writer fares."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from annotation.tasktypes.form.judged_answers import AnswerMatcher, JudgedAnswer
from annotation.tasktypes.form.questions import Condition
from manyvoices.records import ItemRecord, StageRecord

Status = Literal["accepted", "rejected", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """What the judges made of one answer."""

    item: ItemRecord
    answer: JudgedAnswer
    accepts: int
    rejects: int
    # How many judgements the item still lacks.
    to_come: int

    @property
    def status(self) -> Status:
        """More than half must accept. It is undecided while those to come could change that."""
        if self.accepts > self.rejects + self.to_come:
            return "accepted"
        lost = self.rejects and self.accepts + self.to_come <= self.rejects
        return "rejected" if lost else "undecided"


@dataclass(frozen=True)
class WriterTally:
    """One writer's answers by their status. The writer is None if an import did not name them."""

    writer: str | None
    accepted: int
    rejected: int
    undecided: int

    @property
    def decided(self) -> int:
        return self.accepted + self.rejected

    @property
    def rate(self) -> float | None:
        return self.accepted / self.decided if self.decided else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The rate's 95% interval, by Clopper and Pearson."""
        from scipy.stats import binomtest

        if not self.decided:
            return None
        low, high = binomtest(self.accepted, self.decided).proportion_ci()
        return float(low), float(high)


def verdicts(
    source: StageRecord, judged: StageRecord, rule: Condition, per_item: int
) -> Iterator[Verdict]:
    """Yields one for each item whose answer still counts. Models' labels are no verdicts."""
    matcher = AnswerMatcher(source)
    for item, judgements in judged.by_item():
        if answer := matcher.take(item):
            given = [x.answer for x in judgements if x.kind != "model"]
            votes = Counter(rule.holds(x) for x in given if rule.question in x)
            yield Verdict(item, answer, votes[True], votes[False], max(per_item - len(given), 0))


def by_writer(found: Iterable[Verdict]) -> list[WriterTally]:
    """Sorted by pseudonym."""
    counts = defaultdict[str | None, Counter[Status]](Counter)
    for verdict in found:
        counts[verdict.answer.judgement.annotator][verdict.status] += 1
    return [
        WriterTally(writer, own["accepted"], own["rejected"], own["undecided"])
        for writer, own in sorted(counts.items(), key=lambda pair: pair[0] or "")
    ]
