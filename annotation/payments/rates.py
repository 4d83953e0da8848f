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

RECOMMENDED = {
    "prolific": {"GBP": Decimal(9), "USD": Decimal(12)},
    "connect": {"USD": Decimal(10)},
}


@dataclass(frozen=True)
class TargetRate:
    name: str
    hourly: Decimal
    # What each person would get for the work, and what those below it lack, by enrolment.
    pay: Decimal
    lacking: dict[int, Decimal]

    @property
    def cost(self) -> Decimal:
        return total(self.lacking.values())


def hourly_rate(pay: Decimal, seconds: Decimal) -> Decimal:
    """Rounded down, so that a rate under a minimum never reads as the minimum."""
    return (pay * 3600 / seconds).quantize(PENNY, ROUND_DOWN)


def shortfalls(people: Sequence[Payee], currency: str, pay: Decimal) -> dict[int, Decimal]:
    """What would bring each reward that was earned in this currency to `pay`, by enrolment."""
    gaps = {
        person.enrolment.pk: total(max(pay - x, Decimal(0)) for x in person.earned(currency))
        - person.topped_up(currency)
        for person in people
    }
    return {enrolment: gap for enrolment, gap in gaps.items() if gap > 0}


def currencies(stage: Stage, people: Sequence[Payee]) -> list[str]:
    """The stage's own, which may be empty, and then any other that somebody is paid in."""
    rewards = (x.currency for person in people for x in person.rewards if x.amount)
    bonuses = (x.currency for person in people for x in person.bonuses)
    return list(dict.fromkeys([stage.terms.currency, *rewards, *bonuses]))


@dataclass(frozen=True)
class RewardGroup:
    """A reward that so many people earned."""

    reward: Decimal
    people: int
    hourly: Decimal | None


class Rates:
    """Of what is paid in one currency. Amounts are never converted."""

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
        # Until somebody has completed, it is the lead's estimate.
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
        """Empty unless somebody earned another amount than `reward`."""
        counts = Counter(self.earned)
        return [
            RewardGroup(amount, count, hourly_rate(amount, self.seconds) if self.seconds else None)
            for amount, count in counts.items()
            if counts.keys() != {self.reward}
        ]

    @property
    def clock(self) -> str:
        minutes, seconds = divmod(int(self.seconds or 0), 60)
        parts = [(minutes // 60, "h"), (minutes % 60, "min"), (seconds * (minutes < 60), "s")]
        return " ".join(f"{number} {unit}" for number, unit in parts if number)

    @property
    def hourly(self) -> Decimal | None:
        return (
            hourly_rate(self.reward or Decimal(0), self.seconds)
            if self.known and self.seconds
            else None
        )

    @property
    def with_bonuses(self) -> Decimal | None:
        if self.reward is None or not (self.currency and self.seconds and self.completed):
            return None
        pay = [
            (total(earned := x.earned(self.currency)) + x.bonus(self.currency)) / len(earned)
            for x in self.completed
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
        # Top-ups settle the matter for as long as nobody else has worked for the same reward.
        untried = self.is_current and self.reward not in self.earned
        still = [x for x in self.minimums if x.lacking or (untried and x.pay > (self.reward or 0))]
        return max(still, key=lambda x: x.hourly, default=None)

    @property
    def unchecked(self) -> list[str]:
        """The platforms whose minimum is not known in this currency."""
        presets = [PLATFORMS[x] for x in self.platforms if self.known]
        return [x.name for x in presets if x.minimum and self.currency not in x.minimum]

    def _targets(self, what: str, rates: Mapping[str, Mapping[str, Decimal]]) -> list[TargetRate]:
        return [
            self.target(f"{PLATFORMS[key].name}'s {what}", by_currency[self.currency])
            for key, by_currency in rates.items()
            if self.known and self.currency in by_currency
        ]
