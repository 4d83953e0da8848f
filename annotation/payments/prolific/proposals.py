"""Works out what a payment through Prolific would send and cost. No money moves here."""

from collections.abc import Collection
from decimal import Decimal
from typing import TypedDict

from annotation.models import Link, Payment
from annotation.payments import bonuses
from annotation.payments.money import PENNY, money, total
from annotation.payments.prolific import listing, screening
from annotation.payments.prolific.reconciliation import prolific_payees, reconcile
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from projects import audit
from projects.database.transactions import write_transaction
from projects.prolific import responses
from projects.prolific.client import MAX_APPROVALS, MAX_BONUSES, ProlificClient

Kind = Payment.Kind


class ProlificTerms(TypedDict, total=False):
    """What must be unchanged on Prolific when a payment is confirmed. Pay is in minor units."""

    study: str
    reward: int
    currency: str
    places: int
    draft: bool
    slots: int
    screen_out_reward: int


def prolific_terms(kind: str, link: Link, study: responses.ProlificStudy) -> ProlificTerms:
    terms: ProlificTerms = {"study": study.id, "reward": study.reward, "currency": study.currency}
    if kind in (Kind.PUBLISH, Kind.PLACES):
        terms |= {"places": study.places, "draft": study.status == "unpublished"}
    if kind in (Kind.PUBLISH, Kind.SLOTS) and (pay := screening.custom_screening(link, study)):
        terms |= {"slots": pay.slots, "screen_out_reward": int(pay.amount / PENNY)}
    return terms


def propose_publication(link: Link, client: ProlificClient) -> Payment:
    study = listing.study_of(link, client)
    if study.status != "unpublished":
        raise InputError("the study is published already.")
    listing.check_publishable(link, study)
    pay = screening.custom_screening(link, study)
    amount = study.places * study.reward * PENNY + (pay.slots * pay.amount if pay else 0)
    return _propose(link, Kind.PUBLISH, study, study.places, (amount, None))


def propose_places(link: Link, client: ProlificClient, more: int) -> Payment:
    study = listing.study_of(link, client)
    listing.check_ready(link, study)
    return _propose(link, Kind.PLACES, study, more, places=study.places + more)


def propose_slots(link: Link, client: ProlificClient, more: int) -> Payment:
    """Lets more people be screened out. A study that paused for want of slots resumes too."""
    study = listing.study_of(link, client)
    if study.status == "unpublished" or not (pay := screening.custom_screening(link, study)):
        raise InputError("only a published study with custom screening takes more screen-outs.")
    listing.check_ready(link, study)
    used_up = screening.out_of_slots(link, study, client.submissions(study.id))
    plan = {"slots": pay.slots + more, "resume": used_up and study.status == "paused"}
    return _propose(link, Kind.SLOTS, study, more, (more * pay.amount, None), **plan)


def propose_approval(
    link: Link, client: ProlificClient, also: Collection[str], feedback: ProgressReporter
) -> Payment:
    """Proposes to approve everybody who did the work, and the doubtful submissions in `also`."""
    study, found = listing.study_of(link, client), reconcile(link, client)
    currency, pay = listing.checked_currency(link.stage, study), study.reward * PENNY
    ticked = [match for match in found.unearned if match.submission and match.submission.id in also]
    ids = {x.submission.id: x.participant for x in ticked + found.ready if x.submission}
    if not ids:
        raise InputError("no submission is ready to be approved.")
    if len(ids) > MAX_APPROVALS:
        feedback.note(f"These are the first {MAX_APPROVALS:,}. Approve the rest afterwards.")
    earned = [x.reward for x in found.ready if x.reward]
    if underpaid := sum(
        bool(x.amount and (x.currency != currency or x.amount > pay)) for x in earned
    ):
        feedback.note(
            f"Prolific pays {money(pay, currency)}, but the first page promised "
            f"{bonuses.counted_people(underpaid)} more, or another currency. "
            "A bonus can make up for it."
        )
    first = list(ids)[:MAX_APPROVALS]
    plan = {
        "submissions": first,
        "ticked": [x.submission.id for x in ticked if x.submission],
        "lines": [[ids[submission], money(pay, currency)] for submission in first],
    }
    return _propose(link, Kind.APPROVE, study, len(first), **plan)


def propose_bonuses(link: Link, client: ProlificClient, feedback: ProgressReporter) -> Payment:
    study = listing.study_of(link, client)
    currency = listing.checked_currency(link.stage, study)
    listed = {x.participant for x in client.submissions(study.id)}
    everybody = prolific_payees(link)
    owed = {name: person for name, person in everybody.items() if person.owed(currency)}
    # One id that is not in the study would make Prolific refuse them all.
    payable = [person for name, person in owed.items() if name in listed]
    if not payable:
        raise InputError(
            f"no bonus is due in {currency} to anybody who has a submission in this study."
        )
    if absent := len(owed) - len(payable):
        feedback.note(
            f"This leaves out {bonuses.counted_people(absent)} with no submission in this study."
        )
    if others := sum(
        any(x.currency != currency for x in person.due) for person in everybody.values()
    ):
        feedback.note(
            f"This leaves out bonuses in another currency for {bonuses.counted_people(others)}."
        )
    if len(payable) > MAX_BONUSES:
        first = bonuses.counted_people(MAX_BONUSES)
        feedback.note(f"These are the first {first}. Pay the rest afterwards.")
    amounts = {person.outside_id: person.owed(currency) for person in payable[:MAX_BONUSES]}
    prepared, amount = client.prepare_bonuses(study.id, amounts), total(amounts.values())
    # Fees and tax come to less than the bonuses. Anything else is a mix-up of units.
    if not amount <= (charged := prepared.total * PENNY) <= 2 * amount + len(amounts) * PENNY:
        sums = f"{money(charged, currency)} for bonuses of {money(amount, currency)}"
        raise InputError(f"Prolific would charge {sums}, which cannot be right. Nothing was paid.")
    plan = {
        "prepared": prepared.id,
        "bonuses": [
            bonus.pk
            for person in payable[:MAX_BONUSES]
            for bonus in person.due
            if bonus.currency == currency
        ],
        "lines": [[name, money(x, currency)] for name, x in amounts.items()],
    }
    return _propose(link, Kind.BONUSES, study, len(amounts), (amount, charged - amount), **plan)


def bonus_for_screen_outs(link: Link, client: ProlificClient, amount: str) -> int:
    """Makes a bonus due to everybody who was screened out unpaid, and returns how many they are."""
    listing.checked_currency(link.stage, listing.study_of(link, client))
    with bonuses.payment_lock(link.stage):
        if not (unpaid := reconcile(link, client).unpaid_screen_outs):
            raise InputError("nobody who was screened out is left unpaid.")
        who = "\n".join(x.pseudonym for x in unpaid)
        bonuses.give(link.stage, who, amount, "Screened out", batch="screened-out")
    return len(unpaid)


def _propose(
    link: Link,
    kind: Kind,
    study: responses.ProlificStudy,
    count: int,
    cost: tuple[Decimal, Decimal | None] | None = None,
    /,
    **plan: object,
) -> Payment:
    """Stores a proposal. `cost` is the amount and its fees, by default `count` rewards."""
    amount, fees = cost or (count * study.reward * PENNY, None)
    currency = listing.checked_currency(link.stage, study)
    with write_transaction():
        link.payments.filter(state=Payment.State.PROPOSED, actor=audit.actor()).delete()
        return link.payments.create(
            stage=link.stage,
            kind=kind,
            count=count,
            amount=amount,
            fees=fees,
            currency=currency,
            plan=plan | {"terms": prolific_terms(kind, link, study)},
            actor=audit.actor(),
        )
