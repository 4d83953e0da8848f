"""Stores the operator's model servers. A key is decrypted only to make a client."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlsplit

from cryptography.fernet import InvalidToken
from django.views.decorators.debug import sensitive_variables

from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.keys import check_key
from manyvoices.progress import ProgressReporter
from projects.database.transactions import write_transaction
from projects.encryption import cipher
from projects.model_servers.addresses import Address, is_azure, normalised
from projects.model_servers.client import ChatClient
from projects.model_servers.dialects import Dialect
from projects.models import ModelServer
from projects.network_addresses import is_public

MAX_CONCURRENCY = 64


class KeyNeeded(InputError):
    """A server's address is to change, and nothing was said about its key."""


def find_server(name: str) -> ModelServer:
    servers = {server.name: server for server in ModelServer.objects.all()}
    if name not in servers:
        raise InputError(f"there is no model server {quoted(name)}. {suggestion(name, servers)}")
    return servers[name]


@sensitive_variables()
def connect(
    name: str,
    url: str | None,
    key: str | None,
    models: Sequence[str] | None,
    feedback: ProgressReporter,
    **settings: Any,
) -> ModelServer:
    """Adds or changes a server. What is None or not given stays as it is.

    An empty key removes the key, and an empty list of models offers all that the server lists.
    """
    server = ModelServer.objects.filter(name=check_key(name)).first()
    if server is None and url is None:
        raise InputError("give the server's address after its name.")
    server = server or ModelServer(name=name, lists_models=True)
    before = (server.url, server.length_field, server.response_format)
    if url is not None:
        old, server.url = Address.of(server.url), normalised(url)
        if key is None and server.sealed_key and Address.of(server.url).base != old.base:
            raise KeyNeeded("The key is not sent to a new address unless you give it again.")
    if key is not None:
        server.sealed_key = _encrypted_key(key.strip().removeprefix("Bearer "), server.url)
    if models is not None:
        server.names, server.lists_models = list(dict.fromkeys(models)), not models
    if server.lists_models and (url is not None or models is not None):
        server.names = _listed_models(server, feedback)
    _check_models(server)
    for setting, value in settings.items():
        setattr(server, setting, value)
    if before != (server.url, server.length_field, server.response_format):
        server.dialects = {}
    with write_transaction():
        if server.pk is None:
            check_name_is_free(name)
        server.save()
    return server


def check_name_is_free(name: str) -> None:
    if ModelServer.objects.filter(name=name).exists():
        raise InputError(
            f"There is already a server {quoted(name)}. Change it, or use another name."
        )


def remove(server: ModelServer) -> None:
    """Its runs and their replies stay."""
    with write_transaction():
        server.delete()


def dialect_of(server: ModelServer, model: str) -> Dialect:
    """What has been learnt about the model, or else what the operator said to try first."""
    first = Dialect(server.length_field, server.response_format)
    return replace(first, **server.dialects.get(model, {}))


def remember_dialect(server: ModelServer, model: str, dialect: Dialect) -> None:
    """Keeps the dialect, less what holds for one schema alone."""
    learnt = asdict(replace(dialect, fallback_format=""))
    if server.dialects.get(model) == learnt:
        return
    server.dialects[model] = learnt
    with write_transaction():
        unchanged = ModelServer.objects.filter(pk=server.pk, url=server.url)
        if stored := unchanged.select_for_update().first():
            unchanged.update(dialects=stored.dialects | {model: learnt})


def forget_dialects(server: ModelServer) -> None:
    with write_transaction():
        ModelServer.objects.filter(pk=server.pk).update(dialects={})


@sensitive_variables()
def client_for(server: ModelServer) -> ChatClient:
    try:
        key = cipher("chat").decrypt(server.sealed_key).decode() if server.sealed_key else ""
    except InvalidToken:
        cause = f"This site's secret has changed. The operator must enter the key of {server.name}"
        raise InputError(f"{cause} again.") from None
    return ChatClient(server.url, key)


def _listed_models(server: ModelServer, feedback: ProgressReporter) -> list[str]:
    with client_for(server) as client:
        if not (models := client.models()):
            raise InputError("The server lists no models. Name those that leads may use.")
    if is_azure(server.url) and not Address.of(server.url).deployment:
        feedback.note("Azure lists its catalogue. Name your deployments as the models instead.")
    return list(dict.fromkeys(models))


def _check_models(server: ModelServer) -> None:
    if odd := [x for x in server.names if not (x.strip() and x.isprintable() and len(x) <= 200)]:
        raise InputError(f"{quoted(odd[0])} cannot name a model: use up to 200 characters of text.")
    if Address.of(server.url).deployment and len(server.names) > 1:
        raise InputError(
            "This address leads to one deployment, which would answer for every model. "
            "For several, leave /deployments/ and its name out of the address."
        )


@sensitive_variables()
def _encrypted_key(key: str, url: str) -> str:
    if not key:
        return ""
    if not re.fullmatch(r"[!-~]{1,4000}", key):
        raise InputError("A key has only unaccented letters, digits and signs. Copy it again.")
    if urlsplit(url).scheme == "http" and is_public(url):
        raise InputError("A key goes over plain http only to a private address. Use https.")
    return cipher("chat").encrypt(key.encode()).decode()
