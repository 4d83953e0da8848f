"""OpenAI-compatible chat completions. Nothing that it returns holds the key."""

import json
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Self

import httpx

from manyvoices.errors import InputError
from manyvoices.text.strings import duration, made_storable
from projects.network_addresses import is_public

# A server with no GPU may queue a request for minutes.
TIMEOUT_SECONDS = 300.0
MAX_BYTES = 2**21
ATTEMPTS = 4
FIRST_WAIT = 1.0
LONGEST_WAIT = 120
# A shorter key is a placeholder. It is not redacted, as it could be a word of an answer.
SHORTEST_SECRET = 8
LENGTH_FIELDS = ("max_tokens", "max_completion_tokens")
RESPONSE_FORMATS = ("json_schema", "json_object", "text")


@dataclass(frozen=True)
class Completion:
    text: str
    # Why the text cannot be used as an answer, in the form "Cause: details".
    failure: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    # False if the server turned the request down, so that it never reached the model.
    final: bool = True


class ServerMisconfigured(InputError):
    """No request can succeed until somebody corrects the server's address, key or settings."""


class ServerUnavailable(InputError):
    """The same request may succeed later."""

    def __init__(self, cause: str, asked: float | None = None) -> None:
        super().__init__(cause)
        self.asked = asked

    def wait(self, attempts: int) -> float | None:
        """Seconds to wait after this many attempts, or None if it is time to give up."""
        if attempts >= ATTEMPTS:
            return None
        backing_off: float = FIRST_WAIT * 2 ** (attempts - 1) * random.uniform(0.75, 1)
        return backing_off if self.asked is None else self.asked


class ChatClient:
    """Threads may share it. Each call is one request, so that the caller can count retries."""

    def __init__(self, address: str, key: str = "") -> None:
        self._key = key
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.Client(
            base_url=f"{address}/v1/",
            # The limit on a reply's size would not hold for a compressed one.
            headers={"Accept-Encoding": "identity"} | authorization,
            timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=10),
            follow_redirects=False,
            trust_env=is_public(address),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def models(self) -> list[str]:
        status, content = self._send("GET", "models", timeout=min(TIMEOUT_SECONDS, 15))
        match _parsed(content):
            case {"data": [_, *_] as listed} if status == 200:
                ids = (x.get("id") for x in listed if isinstance(x, dict))
                return [self._redacted(x) for x in ids if isinstance(x, str)]
        return []

    def complete(self, body: Mapping[str, Any]) -> Completion:
        """Raises ServerUnavailable or ServerMisconfigured."""
        status, content = self._send("POST", "chat/completions", json=body)
        if len(content) > MAX_BYTES:
            return Completion("", f"Too large: the reply is over {MAX_BYTES // 2**20} MB.")
        match reply := _parsed(content):
            case {"choices": [{"message": dict(message)} as choice, *_]} if status == 200:
                usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
                tokens = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
                sent, got = (x if type(x) is int and 0 <= x < 2**31 else 0 for x in tokens)
                text = message.get("content") or message.get("refusal")
                text = text if isinstance(text, str) else ""
                failure = _failure(text, message, choice.get("finish_reason"))
                return Completion(self._redacted(text), failure, sent, got)
        cause = self._error_text(status, content) if status != 200 else "sent no chat completion."
        return Completion("", f"Rejected: the server {cause}", final=False)

    def _send(self, method: str, path: str, **options: Any) -> tuple[int, bytes]:
        content, deadline = bytearray(), time.monotonic() + options.get("timeout", TIMEOUT_SECONDS)
        try:
            with self._http.stream(method, path, **options) as reply:
                for part in reply.iter_raw():
                    content += part
                    if len(content) > MAX_BYTES:
                        break
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise ServerUnavailable("The server could not be reached.") from None
        except httpx.TimeoutException:
            raise ServerUnavailable("The server did not answer in time.") from None
        except httpx.HTTPError:
            raise ServerUnavailable("The connection to the server broke.") from None
        self._check(reply.status_code, reply.headers, bytes(content))
        return reply.status_code, bytes(content)

    def _check(self, status: int, headers: Mapping[str, str], content: bytes) -> None:
        if status == 401:  # Its text may quote a part of the key.
            cause = "does not accept its key" if self._key else "needs a key"
            raise ServerMisconfigured(
                f"The server {cause} (401). The operator can enter one under Account."
            )
        if 300 <= status < 400:
            raise ServerMisconfigured(
                f"The server redirects ({status}). It needs its final address."
            )
        if status in (402, 403, 404, 405):
            raise ServerMisconfigured(f"The server {self._error_text(status, content)}")
        if status in (408, 409, 429) or status >= 500:
            cause, asked = f"The server {self._error_text(status, content)}", _retry_after(headers)
            if asked and asked > LONGEST_WAIT:
                raise ServerMisconfigured(f"{cause} It asks for a wait of {duration(asked)}.")
            raise ServerUnavailable(cause, asked)

    def _error_text(self, status: int, content: bytes) -> str:
        match _parsed(content):
            case {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
                said = said.replace(self._key, "[key]") if self._key else said
                said = "".join(x if x.isprintable() else " " for x in said[:300]).strip(". ")
                return f"answered {status}: {said}."
        return f"answered {status}."

    def _redacted(self, text: str) -> str:
        secret = len(self._key) >= SHORTEST_SECRET
        return made_storable(text.replace(self._key, "[key]") if secret else text)


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _failure(text: str, message: Mapping[str, Any], ending: object) -> str:
    if message.get("refusal") or ending == "content_filter":
        return "Refused: the model or its filter would not answer."
    if ending == "length":
        return "Cut off: the reply reached the length limit."
    if made_storable(text) != text:
        return "Invalid: the reply holds a NUL or half of a Unicode surrogate pair."
    return "" if text.strip() else "Empty: the reply has no text."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(mktime_tz(date) - time.time(), 0) if date else None
    except (ValueError, OverflowError):
        return None
