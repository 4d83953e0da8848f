"""Limits guesses at passwords. The count is in the database, so all processes share it."""

import math
from datetime import timedelta

from django.utils import timezone

from manyvoices.errors import InputError
from manyvoices.text.strings import counted, digest, fold
from projects.database.transactions import exclusive, writing
from projects.models import Guess

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10
# High, because behind a proxy everybody comes from one address.
PER_ADDRESS = 100


class TooManyGuesses(InputError):
    def __init__(self, seconds: int) -> None:
        wait = counted(math.ceil(seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {wait}.")
        self.seconds = seconds


def count_guess(email: str, address: str) -> None:
    """Call before checking the password, so that guesses sent together all count."""
    keys, now = {"account": _account(email), "address": digest(address)}, timezone.now()
    with exclusive("guesses"), writing():
        Guess.objects.filter(made__lte=now - WINDOW).delete()
        for field, limit in (("account", PER_ACCOUNT), ("address", PER_ADDRESS)):
            latest = Guess.objects.filter(**{field: keys[field]}).order_by("-made")
            if blocking := latest[limit - 1 : limit].first():
                raise TooManyGuesses(math.ceil((blocking.made + WINDOW - now).total_seconds()))
        Guess.objects.create(made=now, **keys)


def forgive(email: str) -> None:
    with writing():
        Guess.objects.filter(account=_account(email)).delete()


def _account(email: str) -> str:
    """A hash, as people sometimes type their password here."""
    return digest(fold(email).encode(errors="replace").hex())
