"""Stores a lead's Prolific token encrypted. It is decrypted only to make a client."""

import re

from cryptography.fernet import InvalidToken
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from manyvoices.errors import InputError
from projects.database.transactions import write_transaction
from projects.encryption import cipher
from projects.models import Lead, ProlificToken
from projects.prolific import service
from projects.prolific.client import ProlificClient


@sensitive_variables()
def save_token(lead: Lead, token: str) -> None:
    token = token.strip().removeprefix("Token ")
    if not re.fullmatch(r"[!-~]{16,1000}", token):
        raise InputError("That is not a whole token. Copy it again from Prolific.")
    sealed = cipher("prolific").encrypt(token.encode()).decode()
    values = {"sealed": sealed, "created": timezone.now()}
    with write_transaction():
        ProlificToken.objects.update_or_create(lead=lead, defaults=values)


def remove_token(lead: Lead) -> None:
    with write_transaction():
        ProlificToken.objects.filter(lead=lead).delete()


def has_token(lead: Lead) -> bool:
    return ProlificToken.objects.filter(lead=lead).exists()


@sensitive_variables()
def client_for(lead: Lead) -> ProlificClient:
    address, kept = service.address(), ProlificToken.objects.filter(lead=lead).first()
    if kept is None:
        raise InputError("Enter your Prolific token first, under Account.")
    try:
        return ProlificClient(address, cipher("prolific").decrypt(kept.sealed).decode())
    except InvalidToken:
        cause = "This server's secret has changed. Enter your Prolific token again, under Account."
        raise InputError(cause) from None
