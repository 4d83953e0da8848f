"""Reads and formats amounts of money, which are Decimals in major units."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet

from manyvoices.errors import InputError, quoted

PENNY = Decimal("0.01")
SIGNS = {"GBP": "£", "USD": "$", "EUR": "€"}


def money(amount: Decimal, currency: str) -> str:
    return f"{SIGNS[currency]}{amount:,.2f}" if currency in SIGNS else f"{amount:,.2f} {currency}"


def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, Decimal(0))


def totals_by_currency(rows: QuerySet[Any]) -> dict[str, Decimal]:
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for currency, amount in rows.values_list("currency", "amount"):
        totals[currency] += amount
    return totals


def read_amount(text: str, currency: str) -> Decimal:
    """Accepts a decimal point or comma. Thousands are not grouped, so 1,500 is refused."""
    bare = text.replace(SIGNS.get(currency, currency), "").replace(currency, "").strip()
    if re.fullmatch(r"[0-9]{1,6}|[0-9]{0,6}[.,][0-9]{1,2}", bare) and (
        amount := Decimal(bare.replace(",", "."))
    ):
        return amount
    raise InputError(f"{quoted(text)} is not an amount of {currency} above zero, such as 1.50.")
