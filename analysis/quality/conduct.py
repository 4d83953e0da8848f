"""What is known about how each annotator worked in one stage. Imports no Django."""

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
    """One task as somebody met it."""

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
    """Of one answer that somebody gave again and again."""

    times: int = 0
    # How often the others gave it for the same items, smoothed.
    others: float = 1


@dataclass
class Conduct:
    answers: int = 0
    skipped: int = 0
    timed: int = 0
    median_seconds: float | None = None
    total_seconds: float = 0
    # Their time over the usual time for the same items.
    pace: float | None = None
    attention: CheckScore = field(default_factory=CheckScore)
    gold: CheckScore = field(default_factory=CheckScore)
    # A repeat is right if it is nearer to the first answer than half of what chance would give.
    repeat: CheckScore = field(default_factory=CheckScore)
    # 1 for always the same as the others, 0 for no more than by chance.
    with_others: float | None = None
    commonest: IdenticalAnswers = IdenticalAnswers()
    longest_run: IdenticalAnswers = IdenticalAnswers()
    # How often they gave the answer of that run outside it.
    outside_run: int = 0
    typing: Counter[str] = field(default_factory=Counter)
    # Tasks in which more was pasted than typed.
    pasted_tasks: int = 0

    @property
    def same_share(self) -> float | None:
        return self.commonest.times / self.answers if self.answers > 1 else None

    @property
    def pasted_share(self) -> float | None:
        written = self.typing["typed"] + self.typing["pasted"]
        return self.typing["pasted"] / written if written else None


def conduct_of(record: StageRecord, showings: Sequence[ShownTask]) -> dict[str, Conduct]:
    """By pseudonym. The record's judgements are in the order given."""
    found: defaultdict[str, Conduct] = defaultdict(Conduct)
    _add_times_and_checks(found, showings)
    _add_identical_answers(found, [x for x in record.judgements if x.annotator and not x.repeat])
    _add_agreement(found, coded_variables(record, False))
    return dict(found)


def _add_times_and_checks(found: Mapping[str, Conduct], showings: Sequence[ShownTask]) -> None:
    by_item, by_person = defaultdict(list), defaultdict(list)
    for each in showings:
        own = found[each.annotator]
        own.skipped += each.skipped
        own.total_seconds += each.seconds or 0
        if each.use in ("attention", "gold") and each.passed is not None:
            getattr(own, each.use).add(each.passed)
        if each.typing:
            own.typing.update(each.typing)
            own.pasted_tasks += each.typing.get("pasted", 0) > each.typing.get("typed", 0)
        if each.seconds is not None and not each.use:
            by_item[each.item].append(each.seconds)
            by_person[each.annotator].append((each.item, each.seconds))
    # By people and not by answers, as the fastest would otherwise set the usual time.
    medians = {name: median(x for _, x in times) for name, times in by_person.items()}
    usual = median(medians.values()) if medians else 0
    of_item = {item: median(x) for item, x in by_item.items() if len(x) >= MIN_TIMES_PER_ITEM}
    for name, times in by_person.items():
        own = found[name]
        own.timed, own.median_seconds = len(times), medians[name]
        if len(by_person) > 2:
            own.pace = median(x / max(of_item.get(item, usual), 0.001) for item, x in times)


def _add_identical_answers(
    found: Mapping[str, Conduct], judgements: Sequence[JudgementRecord]
) -> None:
    def text(answer: JSON) -> str:
        return fold(canonical(answer))

    given: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in judgements:
        given[each.annotator or ""].append((each.item, answer := text(each.answer)))
        tallies[each.item][answer] += 1

    def sameness(own: list[tuple[str, str]]) -> IdenticalAnswers:
        same = sum(tallies[item][answer] - 1 for item, answer in own)
        return IdenticalAnswers(
            len(own), (same + 1) / (sum(tallies[x].total() - 1 for x, _ in own) + 2)
        )

    for name, answers in given.items():
        own, counts = found[name], Counter(answer for _, answer in answers)
        [(commonest, _)] = counts.most_common(1)
        run = max((list(x) for _, x in groupby(answers, lambda pair: pair[1])), key=len)
        own.answers, own.outside_run = len(answers), counts[run[0][1]] - len(run)
        own.commonest = sameness([x for x in answers if x[1] == commonest])
        own.longest_run = sameness(run)


def _add_agreement(found: Mapping[str, Conduct], variables: Sequence[CodedVariable]) -> None:
    """Each question's distances are in units of its own chance distance, so that they add up."""
    sums: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    again: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for coded in (x for x in variables if not why_undefined(x.codes)):
        codes, both = coded.codes, coded.everything
        own, to_all = distances(codes)
        who, size, chance = codes.pairable.annotator, len(codes.annotators), to_all.mean()
        by_person = np.array([np.bincount(who, x / chance, size) for x in (own, to_all)]).T
        for name, row in zip(codes.annotators, by_person, strict=True):
            sums[name] += row
        second = np.flatnonzero(both.is_repeat)
        apart = distance_for(codes).between(both.value[second], both.value[second - 1]) / chance
        for n, far in zip(second.tolist(), apart.tolist(), strict=True):
            item = both.items[both.item_of[both.unit[n]]]
            again[both.annotators[both.annotator[n]], item].append(far)
    for name, (near, by_chance) in sums.items():
        if name in found and by_chance:
            found[name].with_others = float(1 - near / by_chance)
    for (name, _), parts in again.items():
        if name in found:
            found[name].repeat.add(sum(parts) / len(parts) < 0.5)
