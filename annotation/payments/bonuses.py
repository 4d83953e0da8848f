"""Giving bonuses and taking them back. No money moves here: a bonus is due until it is paid."""

import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal

from django.db.models import QuerySet

from annotation.models import Bonus, Payment, Stage
from annotation.payments.money import money, read_amount, total
from annotation.payments.payroll import Payee, payees
from annotation.payments.rates import currencies, shortfalls
from manyvoices.errors import InputError, quoted, refuse
from manyvoices.text.strings import digest, fold
from projects import audit
from projects.database.transactions import named_lock, write_transaction
from projects.models import Annotator


def payment_lock(stage: Stage) -> AbstractContextManager[None]:
    """One thing at a time happens to a stage's money, so a second click waits for the first."""
    return named_lock(f"pay {stage.pk}")


def counted_people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def due_bonuses(stage: Stage) -> QuerySet[Bonus]:
    return Bonus.objects.filter(enrolment__stage=stage, payment=None)


def currency_of(stage: Stage) -> str:
    if not stage.terms.currency:
        raise InputError("the stage has no currency. Set its pay and currency first.")
    return stage.terms.currency


def give(stage: Stage, who: str, amount: str, reason: str, batch: str, currency: str = "") -> None:
    """`who` has a name a line, perhaps with its own amount.

    Empty, it is all who completed, apart from those who were paid in another currency.
    """
    everyone = payees(stage)
    currency = _checked_currency(stage, everyone, currency)
    usual = read_amount(amount, currency) if amount else None
    if who.strip():
        amounts = _read_recipients(who, usual, currency, everyone)
    elif usual:
        amounts = {
            person.enrolment.pk: usual
            for person in everyone
            if any(reward.currency in (currency, "") for reward in person.rewards)
        }
    else:
        raise InputError("enter an amount.")
    # The Back button brings the same form's mark again, perhaps with another bonus in it.
    batch = digest([stage.pk, batch, who, amount, reason, currency])
    with payment_lock(stage):
        if not Bonus.objects.filter(batch=batch).exists():
            _add(stage, everyone, amounts, currency, batch=batch, reason=reason)


def top_up(stage: Stage, pay: str, currency: str = "") -> None:
    """Brings each reward in that currency, with its top-ups, to `pay`."""
    with payment_lock(stage):
        everyone = payees(stage)
        currency = _checked_currency(stage, everyone, currency)
        wanted = read_amount(pay, currency)
        if amounts := shortfalls(everyone, currency, wanted):
            batch, reason = secrets.token_hex(16), f"Top-up to {money(wanted, currency)}"
            _add(stage, everyone, amounts, currency, batch=batch, reason=reason, top_up=True)


def take_back(stage: Stage, batch: str) -> None:
    """Of those given together, the ones that are still due."""
    with payment_lock(stage), write_transaction():
        _delete(stage.study_id, due_bonuses(stage).filter(batch=batch), "Took back")


def erase(annotator: Annotator) -> None:
    """Amounts that were paid stay, under the pseudonym. What is due can reach nobody any more."""
    Payment.objects.filter(stage__study=annotator.study_id, state=Payment.State.PROPOSED).delete()
    theirs = Bonus.objects.filter(enrolment__annotator=annotator)
    _delete(annotator.study_id, theirs.filter(payment=None), "Erasure dropped", annotator)
    theirs.update(reason="")


def _checked_currency(stage: Stage, everyone: Sequence[Payee], currency: str) -> str:
    """The stage's own, unless another that it has paid in is named."""
    if currency and currency not in currencies(stage, everyone):
        raise InputError(f"nobody in this stage is paid in {quoted(currency)}.")
    return currency or currency_of(stage)


def _delete(
    study: int, bonuses: QuerySet[Bonus], verb: str, whose: Annotator | None = None
) -> None:
    sums: defaultdict[str, Decimal] = defaultdict(Decimal)
    for bonus in bonuses:
        sums[bonus.currency] += bonus.amount
    bonuses.delete()
    for currency, amount in sums.items():
        audit.record(study, f"{verb} unpaid bonuses of {money(amount, currency)}.", whose)


def _add(
    stage: Stage,
    everyone: Sequence[Payee],
    amounts: Mapping[int, Decimal],
    currency: str,
    **values: object,
) -> None:
    erased = {x.enrolment.pk for x in everyone if x.enrolment.annotator.erased}
    if not (amounts := {own: x for own, x in amounts.items() if own not in erased}):
        raise InputError("there is nobody to give it to.")
    with write_transaction():
        Bonus.objects.bulk_create(
            Bonus(enrolment_id=own, amount=amount, currency=currency, **values)
            for own, amount in amounts.items()
        )
        what = f"{money(total(amounts.values()), currency)} for {counted_people(len(amounts))}"
        audit.record(stage.study_id, f"Added bonuses of {what} in {stage.key!r}.")


def _read_recipients(
    text: str, usual: Decimal | None, currency: str, everyone: Sequence[Payee]
) -> dict[int, Decimal]:
    named: defaultdict[str, set[int]] = defaultdict(set)
    for person in (x for x in everyone if not x.enrolment.annotator.erased):
        for name in filter(None, (person.pseudonym, person.outside_id)):
            named[fold(name)].add(person.enrolment.pk)
    amounts: dict[int, Decimal] = {}
    problems = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        name, *own = [line] if fold(line) in named else re.split(r"[,;\t]", line, maxsplit=1)
        found = named.get(fold(name), set())
        try:
            if not line:
                continue
            if not found:
                raise InputError(f"nobody who came to this stage is called {quoted(name)}.")
            if len(found) > 1:
                raise InputError(f"{quoted(name)} is the id of two people. Use a pseudonym.")
            if min(found) in amounts:
                raise InputError(f"{quoted(name)} is named twice.")
            if not (amount := read_amount(own[0], currency) if any(own) else usual):
                raise InputError(f"{quoted(name)} has no amount.")
            amounts[min(found)] = amount
        except InputError as error:
            problems.append(f"Line {number}: {error}")
    refuse(problems)
    return amounts
