"""Asks a model one thing while somebody waits for the reply."""

import time

from manyvoices.errors import InputError, quoted, suggestion
from projects.model_servers.completions import Completion
from projects.model_servers.dialects import ChatRequest, Negotiation, Sent
from projects.model_servers.servers import client_for, dialect_of, remember_dialect
from projects.models import ModelServer

TEST_SECONDS = 30
_GREETING = {
    "type": "object",
    "properties": {"greeting": {"type": "string"}},
    "required": ["greeting"],
    "additionalProperties": False,
}


def ask(server: ModelServer, request: ChatRequest, seconds: float) -> tuple[Completion, Sent]:
    """Returns the reply, which may be a failure, and the settings that it was asked with.

    The request is sent again only in another dialect, and all of that ends within `seconds`.
    Raises ServerUnavailable or ServerMisconfigured. Call it outside any transaction or lock.
    """
    deadline = time.monotonic() + seconds
    negotiation = Negotiation(request, dialect_of(server, request.model))
    with client_for(server) as client:
        while True:
            completion = client.start(negotiation.body, deadline - time.monotonic()).result()
            if not negotiation.tries_again(completion):
                break
    if completion.final:
        remember_dialect(server, request.model, negotiation.lesson(completion))
    return completion, negotiation.sent


def try_connection(server: ModelServer, model: str) -> str:
    """Asks the model for a greeting as a run would, and says what it replied. Raises InputError."""
    if model not in server.names:
        hint = suggestion(model, server.names)
        raise InputError(f"{server.name} offers no model {quoted(model)}. {hint}")
    system = 'Reply with one JSON object and nothing else: {"greeting": "…"}.'
    request = ChatRequest(model, system, "Say hello in a few words.", 200, _GREETING, 0.0)
    began, tested = time.monotonic(), f"{model} on {server.name}"
    try:
        completion, _ = ask(server, request, TEST_SECONDS)
    except InputError as error:
        raise InputError(f"The test of {tested} failed. {error}") from None
    if completion.failure:
        raise InputError(f"The test of {tested} failed. {completion.failure}")
    reply = "".join(x if x.isprintable() else " " for x in " ".join(completion.text.split())[:300])
    return f"{tested} replied in {time.monotonic() - began:.1f} s: {reply}"
