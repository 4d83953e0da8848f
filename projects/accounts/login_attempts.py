"""Limits failed sign-ins. They are counted in the database, so all processes share the count."""

import math
from datetime import timedelta

from django.utils import timezone

from manyvoices.errors import InputError
from manyvoices.text.strings import counted, digest, fold
from projects.database.transactions import named_lock, write_transaction
from projects.models import LoginAttempt

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10
# This is high because, behind a proxy, everybody comes from one address.
PER_ADDRESS = 100


class TooManyAttempts(InputError):
    def __init__(self, seconds: int) -> None:
        wait = counted(math.ceil(seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {wait}.")
        self.seconds = seconds


def record_attempt(email: str, address: str) -> None:
    """Call it before checking the password, so that simultaneous attempts are all counted."""
    keys, now = {"account": _account(email), "address": digest(address)}, timezone.now()
    with named_lock("guesses"), write_transaction():
        LoginAttempt.objects.filter(made__lte=now - WINDOW).delete()
        for field, limit in (("account", PER_ACCOUNT), ("address", PER_ADDRESS)):
            latest = LoginAttempt.objects.filter(**{field: keys[field]}).order_by("-made")
            if blocking := latest[limit - 1 : limit].first():
                raise TooManyAttempts(math.ceil((blocking.made + WINDOW - now).total_seconds()))
        LoginAttempt.objects.create(made=now, **keys)


def clear_attempts(email: str) -> None:
    with write_transaction():
        LoginAttempt.objects.filter(account=_account(email)).delete()


def _account(email: str) -> str:
    """The email is hashed, because people sometimes type their password into that field."""
    return digest(fold(email).encode(errors="replace").hex())
