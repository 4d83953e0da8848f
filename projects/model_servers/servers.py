"""Stores the operator's model servers. A key is decrypted only to make a client."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx
from cryptography.fernet import InvalidToken
from django.views.decorators.debug import sensitive_variables

from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.keys import check_key
from manyvoices.progress import ProgressReporter
from projects.database.transactions import write_transaction
from projects.encryption import cipher
from projects.model_servers.client import ChatClient
from projects.models import ModelServer
from projects.network_addresses import is_public

MAX_CONCURRENCY = 64


def find_server(name: str) -> ModelServer:
    servers = {server.name: server for server in ModelServer.objects.all()}
    if name not in servers:
        raise InputError(f"there is no model server {quoted(name)}. {suggestion(name, servers)}")
    return servers[name]


@sensitive_variables()
def connect(
    name: str,
    url: str,
    key: str | None,
    models: Sequence[str],
    feedback: ProgressReporter,
    **settings: Any,
) -> ModelServer:
    """Adds or changes a server. If `key` is None the old key stays, unless the address changes."""
    url = _address(url)
    server = ModelServer.objects.filter(name=check_key(name)).first() or ModelServer(name=name)
    if key is None and server.sealed_key and server.url != url:
        feedback.note("The address changed, so the key was removed. Enter it again if need be.")
        key = ""
    if key is not None:
        server.sealed_key = _encrypted_key(key.strip().removeprefix("Bearer "), url)
    server.url = url
    if not models:
        with client_for(server) as client:
            if not (models := client.models()):
                raise InputError("The server lists no models. Name those that leads may use.")
    if odd := [x for x in models if not (x.strip() and x.isprintable() and len(x) <= 200)]:
        raise InputError(f"{quoted(odd[0])} cannot name a model: use up to 200 characters of text.")
    values = {"url": url, "sealed_key": server.sealed_key, "names": list(dict.fromkeys(models))}
    with write_transaction():
        return ModelServer.objects.update_or_create(name=name, defaults=values | settings)[0]


def remove(server: ModelServer) -> None:
    """Its runs and their replies stay."""
    with write_transaction():
        server.delete()


@sensitive_variables()
def client_for(server: ModelServer) -> ChatClient:
    try:
        key = cipher("chat").decrypt(server.sealed_key).decode() if server.sealed_key else ""
    except InvalidToken:
        cause = f"This site's secret has changed. The operator must enter the key of {server.name}"
        raise InputError(f"{cause} again.") from None
    return ChatClient(server.url, key)


@sensitive_variables()
def _encrypted_key(key: str, url: str) -> str:
    if not key:
        return ""
    if not re.fullmatch(r"[!-~]{1,4000}", key):
        raise InputError("A key has only unaccented letters, digits and signs. Copy it again.")
    if urlsplit(url).scheme == "http" and is_public(url):
        raise InputError("A key goes over plain http only to a private address. Use https.")
    return cipher("chat").encrypt(key.encode()).decode()


def _address(typed: str) -> str:
    """Normalises a typed address. The error does not quote it, as it may hold a password."""
    value = typed.strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
    try:
        url, plain = urlsplit(value), value.isprintable() and not re.search(r"[\s?#@\\]", value)
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            url.hostname.encode("idna")
            return str(httpx.URL(value)).rstrip("/")
    except (ValueError, httpx.InvalidURL):
        pass
    raise InputError("The address must be like http://localhost:11434, with no password or query.")
