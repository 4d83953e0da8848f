"""Everybody who came to a stage through a link: what they did, how long it took, their bonuses."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from annotation.crowd.platforms import OUTCOMES
from annotation.models import Bonus, Enrolment, Link, Stage, Visit
from annotation.paying.money import total
from annotation.paying.timesheets import Timesheet, kept_timesheet, time_worked
from projects.models import Annotator
from projects.transactions import reading


@dataclass(frozen=True)
class Payee:
    enrolment: Enrolment
    # They were given the completion code. What became of their answers has no part in it.
    completed: bool
    answers: int
    seconds: float | None
    visits: list[Visit]
    # The visits during which they answered something.
    worked: list[Visit]
    # Those in the stage's currency.
    bonuses: list[Bonus]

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
    def links(self) -> list[Link]:
        """Those under which they are paid, the latest last."""
        return [visit.link for visit in self.worked or self.visits[-1:]]

    @property
    def outcome(self) -> str:
        own = self.enrolment
        if self.completed:
            return "Completed"
        if own.barred or own.halted:
            return own.get_barred_display() or own.get_halted_display()
        return dict[str, str](OUTCOMES.items()).get(own.outcome, "Not finished")

    @property
    def minutes(self) -> float | None:
        return None if self.seconds is None else round(self.seconds / 60, 1)

    @property
    def bonus(self) -> Decimal:
        return total(x.amount for x in self.bonuses)

    @property
    def topped_up(self) -> Decimal:
        return total(x.amount for x in self.bonuses if x.top_up)

    @property
    def due(self) -> list[Bonus]:
        return [x for x in self.bonuses if x.payment_id is None]

    @property
    def owed(self) -> Decimal:
        return total(x.amount for x in self.due)


def payees(stage: Stage, sheet: Timesheet | None = None) -> list[Payee]:
    """Those who completed come first."""
    visits, bonuses = defaultdict(list), defaultdict(list)
    people = stage.enrolments.filter(annotator__kind=Annotator.Kind.PERSON).order_by("pk")
    people = people.select_related("annotator__identity")
    with reading():
        enrolments = list(people)
        links = stage.links.in_bulk()
        for visit in Visit.objects.filter(link__stage=stage).order_by("created"):
            visit.link = links[visit.link_id]
            visits[visit.enrolment_id].append(visit)
        worked = time_worked(stage, sheet or kept_timesheet(stage))
        for bonus in Bonus.objects.filter(enrolment__stage=stage, currency=stage.terms.currency):
            bonuses[bonus.enrolment_id].append(bonus)
    found = [
        Payee(
            x,
            _completed(x),
            own.answers if (own := worked.get(x.pk)) else 0,
            own.seconds if own else None,
            visits[x.pk],
            [visit for n, visit in enumerate(visits[x.pk]) if own and n in own.visits],
            bonuses[x.pk],
        )
        for x in enrolments
        if visits[x.pk]
    ]
    return sorted(found, key=lambda x: not x.completed)


def _completed(own: Enrolment) -> bool:
    """Also somebody whose pilot has ended, and who has not been back for their code."""
    return own.outcome == "done" or (own.piloted and own.barred != Enrolment.Barred.FAILED_CHECKS)
