"""Everybody who came to a stage through a link: their work, their rewards and their bonuses."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from annotation.models import Bonus, Enrolment, Reward, Stage, Visit
from annotation.payments.money import total
from annotation.payments.timesheets import Timesheet, cached_timesheet, time_worked
from projects.database.transactions import read_transaction
from projects.models import Annotator


@dataclass(frozen=True)
class Payee:
    enrolment: Enrolment
    # Tasks answered, without practice, the test, checks and repeats.
    answers: int
    seconds: float | None
    visits: list[Visit]
    # There are several only if they were invited back. Excluding their answers changes none.
    rewards: list[Reward]
    bonuses: list[Bonus]

    @property
    def completed(self) -> bool:
        return bool(self.rewards)

    @property
    def pseudonym(self) -> str:
        return self.enrolment.annotator.pseudonym

    @property
    def platform(self) -> str:
        identity = self.enrolment.annotator.identity
        return identity.platform.partition(":")[0] if identity else ""

    @property
    def outside_id(self) -> str:
        identity = self.enrolment.annotator.identity
        return identity.outside_id if identity else ""

    @property
    def paid_through(self) -> Visit:
        """The visit to whose link a bonus goes: that of their latest reward, or else their last."""
        return self.rewards[-1].visit if self.rewards else self.visits[-1]

    @property
    def outcome(self) -> str:
        enrolment = self.enrolment
        if self.completed:
            return "Completed"
        has_ended = enrolment.outcome or enrolment.barred or enrolment.halted
        return enrolment.standing if has_ended else "Not finished"

    @property
    def minutes(self) -> float | None:
        return None if self.seconds is None else round(self.seconds / 60, 1)

    @property
    def due(self) -> list[Bonus]:
        return [bonus for bonus in self.bonuses if bonus.payment_id is None]

    def earned(self, currency: str) -> list[Decimal]:
        """The amount of each reward that they earned in this currency."""
        return [x.amount for x in self.rewards if x.currency == currency and x.amount is not None]

    def bonus(self, currency: str) -> Decimal:
        return total(x.amount for x in self.bonuses if x.currency == currency)

    def topped_up(self, currency: str) -> Decimal:
        return total(x.amount for x in self.bonuses if x.currency == currency and x.top_up)

    def owed(self, currency: str) -> Decimal:
        return total(x.amount for x in self.due if x.currency == currency)

    @property
    def bonus_totals(self) -> list[tuple[str, Decimal, Decimal]]:
        """Lists each currency of their bonuses, with the total and the part that is due."""
        currencies = dict.fromkeys(bonus.currency for bonus in self.bonuses)
        return [(currency, self.bonus(currency), self.owed(currency)) for currency in currencies]


def payees(stage: Stage, timesheet: Timesheet | None = None) -> list[Payee]:
    """Returns everybody who came through a link, with those who completed first."""
    visits_of, rewards, bonuses = defaultdict(list), defaultdict(list), defaultdict(list)
    people = stage.enrolments.filter(annotator__kind=Annotator.Kind.PERSON).order_by("pk")
    with read_transaction():
        enrolments = list(people.select_related("annotator__identity"))
        links = stage.links.in_bulk()
        visits = Visit.objects.filter(link__stage=stage).order_by("pk").in_bulk()
        for visit in visits.values():
            visit.link = links[visit.link_id]
            visits_of[visit.enrolment_id].append(visit)
        for reward in Reward.objects.filter(enrolment__stage=stage):
            reward.visit = visits[reward.visit_id]
            rewards[reward.enrolment_id].append(reward)
        for bonus in Bonus.objects.filter(enrolment__stage=stage):
            bonuses[bonus.enrolment_id].append(bonus)
        worked = time_worked(stage, timesheet or cached_timesheet(stage))
    found = [
        Payee(
            enrolment,
            time.tasks if (time := worked.get(enrolment.pk)) else 0,
            time.seconds if time else None,
            visits_of[enrolment.pk],
            rewards[enrolment.pk],
            bonuses[enrolment.pk],
        )
        for enrolment in enrolments
        if visits_of[enrolment.pk]
    ]
    return sorted(found, key=lambda person: not person.completed)
