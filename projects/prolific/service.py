"""Whether this server may contact Prolific, and at which address."""

import os
from urllib.parse import urlsplit

from manyvoices.errors import InputError
from projects.database.transactions import write_transaction
from projects.models import Service
from projects.network_addresses import is_loopback

NAME = "prolific"
LIVE = "https://api.prolific.com"
VARIABLE = "MANYVOICES_PROLIFIC_URL"


def set_by_variable() -> bool:
    return bool(os.environ.get(VARIABLE, "").strip())


def is_on() -> bool:
    return set_by_variable() or Service.objects.filter(name=NAME).exists()


def switch(on: bool) -> None:
    with write_transaction():
        if on:
            Service.objects.get_or_create(name=NAME, defaults={"url": LIVE})
        else:
            Service.objects.filter(name=NAME).delete()


def address() -> str:
    """The API's address, without `/api/v1/`. Raises InputError while Prolific is off."""
    if not set_by_variable():
        if service := Service.objects.filter(name=NAME).first():
            return service.url
        raise InputError("Prolific is switched off on this server. Its operator can switch it on.")
    value = os.environ[VARIABLE].strip().rstrip("/").removesuffix("/api/v1")
    try:
        url = urlsplit(value)
        private = url.scheme == "https" or (url.scheme == "http" and is_loopback(value))
        if private and url.hostname and url.port != 0 and not (url.query or url.username):
            return value
    except ValueError:
        pass
    raise InputError(f"{VARIABLE} must be an address like {LIVE}. Only localhost may use http.")
