"""Grants the reward for completing a stage, once, under the terms that the work was done under.

`Enrolment.outcome` is `done` exactly when the person has earned the reward that is on offer to
them. A lead who invites them back puts another on offer.
"""

from collections.abc import Iterable

from django.db.models import F, QuerySet

from annotation.crowd import visits
from annotation.models import Enrolment, Judgement, Reward, Stage, Visit
from manyvoices.errors import InputError
from projects import audit
from projects.database.transactions import write_transaction
from projects.models import Annotator


def record_reward(
    enrolment_id: int, visit_id: int | None = None, provisional: bool = False
) -> None:
    """Records the reward. Lock the enrolment first. `visit_id` is the current request's, if any."""
    enrolment = Enrolment.objects.select_related("terms").get(pk=enrolment_id)
    if not Enrolment.objects.filter(pk=enrolment_id).exclude(outcome="done").update(outcome="done"):
        return
    last_visit = (
        first_answers(enrolment_id).values_list("lease__visit", flat=True).last() or visit_id
    )
    if last_visit is None or enrolment.terms is None:  # Simulated, so there is nobody to pay.
        return
    # A browser that did none of the work does not get to say where it is paid.
    if visit_id is None or not visits.owns(enrolment.annotator_id, visit_id, last_visit):
        visit_id = last_visit
    terms = enrolment.terms.options
    enrolment.rewards.create(
        number=enrolment.invited_back,
        visit_id=visit_id,
        amount=terms.reward,
        currency=terms.currency,
        provisional=provisional,
    )


def forfeit(enrolment_id: int, invited_back: int) -> bool:
    """Takes back a provisional reward after a failed last check. Returns whether there was one."""
    unclaimed = Reward.objects.filter(enrolment=enrolment_id, number=invited_back, provisional=True)
    return bool(unclaimed.delete()[0])


def reward_of(annotator_id: int, visit_id: int | None) -> Reward | None:
    """Returns the latest reward whose code this visit may be given.

    The visit needs the same batch and platform session, and proof of having done some of the work.
    """
    proven = visits.proven_visits(visits.visits_of(annotator_id), visit_id)
    for current in (visit for visit in proven if visit.pk == visit_id):
        same = [visit.pk for visit in proven if visit.submission == current.submission]
        worked = first_answers(current.enrolment_id).filter(lease__visit__in=same)
        rewards = Reward.objects.filter(enrolment=current.enrolment_id)
        for reward in rewards.select_related("visit__link").order_by("-number"):
            in_batch = reward.visit.batch == current.batch
            if reward.visit_id in same or (
                in_batch and worked.filter(created__lte=reward.created).exists()
            ):
                return reward
    return None


def is_other_submission(enrolment_id: int, visit_id: int | None) -> bool:
    """Whether their latest reward was earned in another batch or platform session than this."""
    latest = Reward.objects.filter(enrolment=enrolment_id).select_related("visit__link").last()
    visit = Visit.objects.select_related("link").filter(pk=visit_id or 0).first()
    return bool(latest and visit and latest.visit.submission != visit.submission)


def unfinished_enrolments(annotators: Iterable[Annotator]) -> QuerySet[Enrolment]:
    """Returns the enrolments in which they have answered towards a reward, and have no outcome."""
    working = Enrolment.objects.filter(annotator__in=annotators, outcome="", barred="", halted="")
    return working.filter(answered__gt=F("earlier_answers"), annotator__kind=Annotator.Kind.PERSON)


def settle_unfinished_work(annotator: Annotator, pay: bool) -> None:
    """Pays for work that a lead ends, or not. Call it inside the transaction that ends it."""
    unfinished = unfinished_enrolments([annotator]).select_for_update(no_key=True, of=["self"])
    for enrolment in list(unfinished.select_related("stage").order_by("pk")):
        if pay:
            record_reward(enrolment.pk)
        else:
            Enrolment.objects.filter(pk=enrolment.pk).update(outcome="left")
        verdict = "earns the reward" if pay else "earns no reward"
        text = f"The unfinished work of {annotator.pseudonym} in {enrolment.stage.key!r} {verdict}."
        audit.record(annotator.study_id, text, annotator)


def may_be_invited_back(enrolment: Enrolment) -> bool:
    is_person = enrolment.annotator.kind == Annotator.Kind.PERSON
    return is_person and enrolment.outcome == "done" and not (enrolment.barred or enrolment.halted)


def invite_back(stage: Stage, annotator: Annotator | None = None) -> int:
    """Offers another reward, for as much work again, to one or all of those who completed."""
    chosen = stage.enrolments.filter(
        outcome="done", barred="", halted="", annotator__kind=Annotator.Kind.PERSON
    )
    chosen = chosen.filter(annotator=annotator) if annotator else chosen
    with write_transaction():
        Reward.objects.filter(enrolment__in=chosen).update(provisional=False)
        count = chosen.update(
            invited_back=F("invited_back") + 1,
            earlier_answers=F("answered"),
            outcome="",
            piloted=False,
            terms=stage.current_terms,
        )
        if not count:
            raise InputError(
                "only somebody who has completed, and may still work, can be invited back."
            )
        whom = annotator.pseudonym if annotator else f"everybody who had completed ({count:,})"
        audit.record(stage.study_id, f"Invited {whom} back to {stage.key!r}.", annotator)
    return count


def fill_missing_amounts(stage: Stage) -> int:
    """Gives today's reward to those who completed while the terms named none."""
    terms = stage.terms
    with write_transaction():
        unstated = Reward.objects.filter(enrolment__stage=stage, amount=None)
        if count := unstated.update(amount=terms.reward, currency=terms.currency):
            text = f"Gave the present reward of {stage.key!r} to {count:,} who had none."
            audit.record(stage.study_id, text)
    return count


def first_answers(enrolment_id: int) -> QuerySet[Judgement]:
    """Returns their first answer to each task, earliest first, without practice and checks."""
    answers = Judgement.objects.filter(lease__enrolment=enrolment_id, lease__use="", revision=0)
    return answers.order_by("pk")
