"""Measures how each annotator worked in one stage: time, checks, agreement and pasting."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

import numpy as np

from analysis.report.variables import coded_variables
from manyvoices.agreement.per_annotator import distances
from manyvoices.agreement.variables import CodedVariable
from manyvoices.records import JSON, JudgementRecord, StageRecord
from manyvoices.stats.alpha import why_undefined
from manyvoices.stats.distances import distance_for
from manyvoices.text.strings import canonical, fold

# An item's own median time is used once it rests on this many answers.
MIN_TIMES_PER_ITEM = 5


@dataclass(slots=True)
class ShownTask:
    """One task that an annotator answered or skipped."""

    annotator: str
    item: str
    # Empty for ordinary work.
    use: str = ""
    seconds: float | None = None
    passed: bool | None = None
    skipped: bool = False
    typing: Mapping[str, int] | None = None


@dataclass
class CheckScore:
    right: int = 0
    of: int = 0

    @property
    def missed(self) -> int:
        return self.of - self.right

    @property
    def share(self) -> float | None:
        return self.right / self.of if self.of else None

    def add(self, right: bool) -> None:
        self.right, self.of = self.right + right, self.of + 1


@dataclass(frozen=True)
class IdenticalAnswers:
    """How often somebody gave one and the same answer."""

    times: int = 0
    # The share of the others' answers to the same items that were this one, with add-one smoothing.
    others: float = 1


@dataclass
class Conduct:
    answers: int = 0
    skipped: int = 0
    timed: int = 0
    median_seconds: float | None = None
    total_seconds: float = 0
    # The median ratio of their time to the usual time for the same item.
    pace: float | None = None
    attention: CheckScore = field(default_factory=CheckScore)
    gold: CheckScore = field(default_factory=CheckScore)
    # A repeat is right if it is nearer to the first answer than half of what chance would give.
    repeat: CheckScore = field(default_factory=CheckScore)
    # It is 1 if they always answer as the others do, and 0 if they do so only by chance.
    with_others: float | None = None
    commonest: IdenticalAnswers = IdenticalAnswers()
    longest_run: IdenticalAnswers = IdenticalAnswers()
    # How often they gave the answer of that run outside it.
    outside_run: int = 0
    typing: Counter[str] = field(default_factory=Counter)
    # The number of tasks in which more was pasted than typed.
    pasted_tasks: int = 0

    @property
    def same_share(self) -> float | None:
        return self.commonest.times / self.answers if self.answers > 1 else None

    @property
    def pasted_share(self) -> float | None:
        written = self.typing["typed"] + self.typing["pasted"]
        return self.typing["pasted"] / written if written else None


def conduct_of(record: StageRecord, shown_tasks: Sequence[ShownTask]) -> dict[str, Conduct]:
    """Returns each pseudonym's conduct. The judgements must be in the order they were given."""
    found: defaultdict[str, Conduct] = defaultdict(Conduct)
    _add_times_and_checks(found, shown_tasks)
    _add_identical_answers(found, [x for x in record.judgements if x.annotator and not x.repeat])
    _add_agreement(found, coded_variables(record, False))
    return dict(found)


def _add_times_and_checks(found: Mapping[str, Conduct], shown_tasks: Sequence[ShownTask]) -> None:
    by_item, by_person = defaultdict(list), defaultdict(list)
    for task in shown_tasks:
        conduct = found[task.annotator]
        conduct.skipped += task.skipped
        conduct.total_seconds += task.seconds or 0
        if task.use in ("attention", "gold") and task.passed is not None:
            getattr(conduct, task.use).add(task.passed)
        if task.typing:
            conduct.typing.update(task.typing)
            conduct.pasted_tasks += task.typing.get("pasted", 0) > task.typing.get("typed", 0)
        if task.seconds is not None and not task.use:
            by_item[task.item].append(task.seconds)
            by_person[task.annotator].append((task.item, task.seconds))
    # The median is over people, since over answers the fastest would set the usual time.
    medians = {name: median(seconds for _, seconds in times) for name, times in by_person.items()}
    usual = median(medians.values()) if medians else 0
    of_item = {item: median(x) for item, x in by_item.items() if len(x) >= MIN_TIMES_PER_ITEM}
    for name, times in by_person.items():
        conduct = found[name]
        conduct.timed, conduct.median_seconds = len(times), medians[name]
        if len(by_person) > 2:
            conduct.pace = median(
                seconds / max(of_item.get(item, usual), 0.001) for item, seconds in times
            )


def _add_identical_answers(
    found: Mapping[str, Conduct], judgements: Sequence[JudgementRecord]
) -> None:
    def text(answer: JSON) -> str:
        return fold(canonical(answer))

    given: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for judgement in judgements:
        given[judgement.annotator or ""].append((judgement.item, answer := text(judgement.answer)))
        tallies[judgement.item][answer] += 1

    def identical(group: list[tuple[str, str]]) -> IdenticalAnswers:
        same = sum(tallies[item][answer] - 1 for item, answer in group)
        return IdenticalAnswers(
            len(group), (same + 1) / (sum(tallies[x].total() - 1 for x, _ in group) + 2)
        )

    for name, answers in given.items():
        conduct, counts = found[name], Counter(answer for _, answer in answers)
        [(commonest, _)] = counts.most_common(1)
        run = max((list(x) for _, x in groupby(answers, lambda pair: pair[1])), key=len)
        conduct.answers, conduct.outside_run = len(answers), counts[run[0][1]] - len(run)
        conduct.commonest = identical([x for x in answers if x[1] == commonest])
        conduct.longest_run = identical(run)


def _add_agreement(found: Mapping[str, Conduct], variables: Sequence[CodedVariable]) -> None:
    """Each question's distances are in units of its own chance distance, so that they add up."""
    sums: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    repeat_distances: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for coded in (x for x in variables if not why_undefined(x.codes)):
        codes, answers = coded.codes, coded.everything
        to_others, to_all = distances(codes)
        annotator, size, chance = codes.pairable.annotator, len(codes.annotators), to_all.mean()
        by_person = [np.bincount(annotator, x / chance, size) for x in (to_others, to_all)]
        for name, row in zip(codes.annotators, np.array(by_person).T, strict=True):
            sums[name] += row
        second, values = np.flatnonzero(answers.is_repeat), answers.value
        from_first = distance_for(codes).between(values[second], values[second - 1]) / chance
        for n, distance in zip(second.tolist(), from_first.tolist(), strict=True):
            item = answers.items[answers.item_of[answers.unit[n]]]
            repeat_distances[answers.annotators[answers.annotator[n]], item].append(distance)
    for name, (observed, by_chance) in sums.items():
        if name in found and by_chance:
            found[name].with_others = float(1 - observed / by_chance)
    for (name, _), parts in repeat_distances.items():
        if name in found:
            found[name].repeat.add(sum(parts) / len(parts) < 0.5)
