"""The people who have withdrawn, and whom an owner has yet to erase."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Exclusion, Judgement, Stage
from annotation.payments.money import money, totals_by_currency
from projects.models import Annotator


def waiting_annotators() -> QuerySet[Annotator]:
    """Includes somebody whose identity was erased, and who then asked for their answers to go."""
    wished = Exclusion.objects.filter(annotator=OuterRef("pk"), scope=Exclusion.Scope.WITHDRAWAL)
    answered = Judgement.objects.filter(annotator=OuterRef("pk"))
    withdrawn = Annotator.objects.exclude(withdrawn=None)
    return withdrawn.filter(Q(erased=None) | Q(Exists(wished), Exists(answered)))


@dataclass(frozen=True)
class Earnings:
    """What somebody has earned in one stage. Whether a reward was paid, only the platform knows."""

    stage: Stage
    rewards: list[str]
    bonuses_due: list[str]
    # They completed while no reward was recorded here. A platform may still owe them one.
    unstated: bool


def earnings(annotator: Annotator) -> list[Earnings]:
    found = []
    for enrolment in annotator.enrolment_set.select_related("stage").order_by("stage__position"):
        rewards = _totals(enrolment.rewards.exclude(amount=None))
        due = _totals(enrolment.bonuses.filter(payment=None))
        unstated = bool(annotator.identity_id) and enrolment.rewards.filter(amount=None).exists()
        if rewards or due or unstated:
            found.append(Earnings(enrolment.stage, rewards, due, unstated))
    return found


def _totals(rows: QuerySet[Any]) -> list[str]:
    return [money(amount, currency) for currency, amount in totals_by_currency(rows).items()]
