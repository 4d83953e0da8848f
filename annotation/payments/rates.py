"""What a stage pays for an hour, and what it would take to reach a given rate.

As on Prolific, a rate is judged at the median time of those who completed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_UP, Decimal
from statistics import median

from annotation.design.platforms import PLATFORMS
from annotation.models import Link, Stage
from annotation.payments.money import PENNY, total
from annotation.payments.payroll import Payee

RECOMMENDED = {"prolific": {"GBP": Decimal(9), "USD": Decimal(12)}, "connect": {"USD": Decimal(10)}}


@dataclass(frozen=True)
class TargetRate:
    """An hourly rate, and what it would take to reach it."""

    name: str
    hourly: Decimal
    # The reward that gives this rate, and how far each enrolment falls short of it.
    pay: Decimal
    lacking: dict[int, Decimal]

    @property
    def cost(self) -> Decimal:
        return total(self.lacking.values())


def hourly_rate(pay: Decimal, seconds: Decimal) -> Decimal:
    """Rounds down, so that a rate under a minimum never reads as the minimum."""
    return (pay * 3600 / seconds).quantize(PENNY, ROUND_DOWN)


def shortfalls(people: Sequence[Payee], currency: str, pay: Decimal) -> dict[int, Decimal]:
    """Maps each enrolment to the amount that would bring its rewards in this currency to `pay`."""
    gaps = {
        person.enrolment.pk: total(max(pay - x, Decimal(0)) for x in person.earned(currency))
        - person.topped_up(currency)
        for person in people
    }
    return {enrolment: gap for enrolment, gap in gaps.items() if gap > 0}


def currencies(stage: Stage, people: Sequence[Payee]) -> list[str]:
    """Returns the stage's currency, which may be empty, then any other that somebody is paid in."""
    rewards = (x.currency for person in people for x in person.rewards if x.amount)
    bonuses = (x.currency for person in people for x in person.bonuses)
    return list(dict.fromkeys([stage.terms.currency, *rewards, *bonuses]))


@dataclass(frozen=True)
class RewardGroup:
    """One amount of reward, and how many people earned it."""

    reward: Decimal
    people: int
    hourly: Decimal | None


class Rates:
    """A stage's pay in one currency. Amounts are never converted."""

    def __init__(self, stage: Stage, people: Sequence[Payee], currency: str) -> None:
        terms = stage.terms
        self.currency, self.is_current = currency, currency == terms.currency
        self.completed = [x for x in people if x.earned(currency)]
        self.earned = [amount for x in self.completed for amount in x.earned(currency)]
        self.reward = terms.reward if self.is_current else max(self.earned, default=None)
        self.bonus = total(x.bonus(currency) for x in people)
        self.owed = total(x.owed(currency) for x in people)
        # The time does not depend on the pay, so everybody who completed counts.
        times = [x.seconds / len(x.rewards) for x in people if x.rewards and x.seconds is not None]
        self.timed = len(times)
        # Until somebody has completed, the lead's estimate is used.
        seconds = median(times) if times else terms.minutes and terms.minutes * 60
        self.seconds = None if seconds is None else Decimal(max(round(seconds), 1))
        links = stage.links.filter(kind=Link.Kind.PLATFORM)
        used = {x.options.platform for x in links if x.live} | {x.platform for x in people}
        self.platforms = [key for key in PLATFORMS if key in used]

    @property
    def rewards(self) -> Decimal:
        return total(self.earned)

    @property
    def offers(self) -> list[RewardGroup]:
        """The rewards earned, by amount. The list is empty if everybody earned `reward`."""
        counts = Counter(self.earned)
        return [
            RewardGroup(amount, count, hourly_rate(amount, self.seconds) if self.seconds else None)
            for amount, count in counts.items()
            if counts.keys() != {self.reward}
        ]

    @property
    def clock(self) -> str:
        """The median time in words, such as "4 min 30 s"."""
        minutes, seconds = divmod(int(self.seconds or 0), 60)
        hours, minutes = divmod(minutes, 60)
        parts = [(hours, "h"), (minutes, "min"), (0 if hours else seconds, "s")]
        return " ".join(f"{number} {unit}" for number, unit in parts if number)

    @property
    def hourly(self) -> Decimal | None:
        if self.reward is None or not (self.currency and self.seconds):
            return None
        return hourly_rate(self.reward, self.seconds)

    @property
    def with_bonuses(self) -> Decimal | None:
        if self.reward is None or not (self.currency and self.seconds and self.completed):
            return None
        pay = [
            (total(earned := person.earned(self.currency)) + person.bonus(self.currency))
            / len(earned)
            for person in self.completed
        ]
        return hourly_rate(median(pay), self.seconds)

    @property
    def known(self) -> bool:
        return bool(self.reward is not None and self.currency and self.seconds)

    def target(self, name: str, rate: Decimal) -> TargetRate:
        assert self.seconds
        pay = (rate * self.seconds / 3600).quantize(PENNY, ROUND_UP)
        return TargetRate(name, rate, pay, shortfalls(self.completed, self.currency, pay))

    @property
    def minimums(self) -> list[TargetRate]:
        return self._targets("minimum", {x: PLATFORMS[x].minimum for x in self.platforms})

    @property
    def recommended(self) -> list[TargetRate]:
        return self._targets(
            "recommended rate", {x: RECOMMENDED.get(x, {}) for x in self.platforms}
        )

    @property
    def missed(self) -> TargetRate | None:
        """The highest minimum that somebody was paid less than, or that newcomers would be."""
        # Once people have earned the current reward, only their shortfalls count, which top-ups
        # mend.
        untried = self.is_current and self.reward not in self.earned
        missed = [x for x in self.minimums if x.lacking or (untried and x.pay > (self.reward or 0))]
        return max(missed, key=lambda x: x.hourly, default=None)

    @property
    def unchecked(self) -> list[str]:
        """The platforms whose minimum is not known in this currency."""
        platforms = [PLATFORMS[x] for x in self.platforms if self.known]
        return [x.name for x in platforms if x.minimum and self.currency not in x.minimum]

    def _targets(self, what: str, rates: Mapping[str, Mapping[str, Decimal]]) -> list[TargetRate]:
        return [
            self.target(f"{PLATFORMS[key].name}'s {what}", by_currency[self.currency])
            for key, by_currency in rates.items()
            if self.known and self.currency in by_currency
        ]
