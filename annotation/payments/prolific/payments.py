"""Sends a confirmed payment at most once, and records what became of it."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.utils import timezone

from annotation.crowd import journal
from annotation.models import Link, Payment, Stage
from annotation.payments.bonuses import counted_people, due_bonuses, payment_lock
from annotation.payments.money import money, total
from annotation.payments.prolific import listing
from annotation.payments.prolific.proposals import prolific_terms
from annotation.payments.prolific.reconciliation import reconcile
from manyvoices.errors import InputError
from manyvoices.text.strings import counted
from projects import audit
from projects.database.transactions import write_transaction
from projects.prolific.client import OutcomeUnknown, ProlificClient, ProlificRefusal

Kind, State = Payment.Kind, Payment.State
PROPOSAL_LIFETIME = timedelta(hours=1)
_CHANGED = (
    "Something has changed since that total was worked out, so nothing was sent. Start again."
)


def describe(payment: Payment) -> str:
    count = payment.count
    return {
        Kind.PUBLISH: f"publishing {counted(count, 'place')}",
        Kind.PLACES: f"adding {counted(count, 'place')}",
        Kind.SLOTS: f"adding {counted(count, 'screen-out')}",
        Kind.APPROVE: f"approving {counted(count, 'submission')}",
        Kind.BONUSES: f"bonuses for {counted_people(count)}",
        Kind.BY_HAND: f"bonuses for {counted_people(count)}, paid elsewhere",
    }[Kind(payment.kind)]


def send(link: Link, payment_id: int, client: ProlificClient) -> Payment:
    """Sends a proposed payment and returns it. One that was sent before is not sent again."""
    with payment_lock(link.stage):
        payment = link.payments.filter(pk=payment_id, actor=audit.actor()).first()
        if payment and payment.state != State.PROPOSED:
            return payment
        if payment is None or payment.created < timezone.now() - PROPOSAL_LIFETIME:
            raise InputError("that confirmation has lapsed, so nothing was sent. Start again.")
        request = _checked_request(payment, link, client)
        with write_transaction():
            proposed = link.payments.filter(pk=payment_id, state=State.PROPOSED)
            if not proposed.update(state=State.UNKNOWN, plan={}, created=timezone.now()):
                raise InputError(_CHANGED)
            _assign_bonuses(payment, payment.plan.get("bonuses", []))
            _log(payment, "Confirmed")
        try:
            request()
        except ProlificRefusal as error:
            _set_state(payment, State.FAILED, "Prolific did not accept")
            raise InputError(f"{error} No money moved.") from None
        except OutcomeUnknown:
            _set_state(payment, State.UNKNOWN, "Prolific did not answer about")
        else:
            _set_state(payment, State.DONE, "Prolific accepted")
    if payment.state == State.DONE and payment.plan.get("resume"):
        try:
            listing.set_running(link, client, True)
        except InputError as error:
            raise InputError(f"the screen-outs are added, but resuming failed: {error}") from None
    return payment


def settle(stage: Stage, payment_id: int, paid: bool) -> None:
    """Records the lead's verdict on bonuses of unknown outcome, or marked as paid by mistake."""
    with payment_lock(stage):
        payment = stage.payments.filter(pk=payment_id).first()
        match payment and (payment.kind, payment.state, paid):
            case (Kind.BONUSES, State.UNKNOWN, _) | (Kind.BY_HAND, State.DONE, False) if payment:
                state, verb = (State.DONE, "paid") if paid else (State.FAILED, "not paid")
                _set_state(payment, state, f"Settled as {verb}")
            case _:
                raise InputError("that payment is settled already.")


def mark_paid(stage: Stage, bonuses: Sequence[int]) -> None:
    """Records that the lead has paid these bonuses elsewhere, such as on the platform's site."""
    with payment_lock(stage), write_transaction():
        rows = list(due_bonuses(stage).filter(pk__in=bonuses))
        if not rows or len(rows) < len(bonuses):
            raise InputError("some of those bonuses are no longer due, so nothing was marked.")
        if len({x.currency for x in rows}) > 1:
            raise InputError("those bonuses are in several currencies, so nothing was marked.")
        payment = stage.payments.create(
            kind=Kind.BY_HAND,
            state=State.DONE,
            count=len({x.enrolment_id for x in rows}),
            amount=total(x.amount for x in rows),
            currency=rows[0].currency,
            actor=audit.actor(),
        )
        _assign_bonuses(payment, bonuses)
        _log(payment, "Recorded")


def _checked_request(payment: Payment, link: Link, client: ProlificClient) -> Callable[[], None]:
    """Returns the call that makes the payment, if it would still do just what was confirmed."""
    plan, study = payment.plan, listing.study_of(link, client)
    if plan["terms"] != prolific_terms(payment.kind, link, study):
        raise InputError(_CHANGED)
    if listing.checked_currency(link.stage, study) != payment.currency:
        raise InputError(_CHANGED)
    if payment.kind == Kind.BONUSES:
        return lambda: client.pay_bonuses(plan["prepared"])
    if payment.kind == Kind.APPROVE:
        # Another submission may have been paid for one of the rewards in the meantime.
        approvable = {
            match.submission.id
            for match in reconcile(link, client).matches
            if match.submission
            and match.awaiting
            and (not match.doubt or match.submission.id in plan["ticked"])
        }
        if not approvable.issuperset(plan["submissions"]):
            raise InputError(_CHANGED)
        return lambda: client.approve(plan["submissions"])
    listing.check_ready(link, study)
    if payment.kind == Kind.PLACES:
        return lambda: client.set_places(study.id, plan["places"])
    if payment.kind == Kind.SLOTS:
        code = link.options.outcomes["screened_out"].code
        return lambda: client.set_slots(study.id, code, plan["slots"])
    listing.check_publishable(link, study)
    return lambda: client.transition(study.id, "PUBLISH")


def _assign_bonuses(payment: Payment, bonuses: Sequence[int]) -> None:
    """Raises unless all of the bonuses are still due. Call it inside a transaction."""
    if due_bonuses(payment.stage).filter(pk__in=bonuses).update(payment=payment) < len(bonuses):
        raise InputError(_CHANGED)


def _set_state(payment: Payment, state: Payment.State, verb: str) -> None:
    with write_transaction():
        payment.state = state
        payment.save(update_fields=["state"])
        if state == State.FAILED:
            payment.bonuses.update(payment=None)
        _log(payment, verb)


def _log(payment: Payment, verb: str) -> None:
    cost = money(payment.amount, payment.currency)
    if payment.fees:
        cost += f" and {money(payment.fees, payment.currency)} in fees"
    text = f"{verb} payment {payment.pk} in {payment.stage.key!r}: {describe(payment)}, {cost}."
    audit.record(payment.stage.study_id, text)
    journal.record_payment(payment)
