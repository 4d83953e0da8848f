"""The form of request that a model takes, which is learnt from its server's refusals.

Every change is a trial. It is kept only if the server then takes the request.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from manyvoices.records import JSON
from projects.model_servers.completions import CUT_OFF_THINKING, Completion

LENGTH_FIELDS = ("max_tokens", "max_completion_tokens")
RESPONSE_FORMATS = ("json_schema", "json_object", "text")
# Tokens that are added to the length limit of a model that thinks.
ROOM_TO_THINK = 25_000

_LOOSE_SCHEMA = "loose_schema"
_WEAKER_FORMAT = {"json_schema": "json_object", _LOOSE_SCHEMA: "json_object", "json_object": "text"}
_BOUNDS = ("minItems", "maxItems", "minimum", "maximum")

# What servers say, in lower case, when they refuse each part of a request.
_UNKNOWN_FIELD = r"unsupported|not supported|unrecogni[sz]ed|unknown|not permitted|deprecated"
_LENGTH = r"max_?(completion_|output_?|new_)?tokens|in the completion|output tokens"
_OUT_OF_RANGE = r"range|between|less than|greater than|at most|positive|[<>]"
_BOUND = r"m(in|ax)items|(schema|' type).*\b(minimum|maximum)\b"
_THIS_SCHEMA = (
    r"invalid (json )?schema|response_schema|the schema|schema conversion|provided json schema"
    r"|grammar|too many states|\bstrict\b|contains an invalid argument"
)
_FORMAT = r"response.?format|json.?(schema|object|mode)|mime.?type|structured output"
_SYSTEM_ROLE = r"'system'|system (role|message|instruction)|developer instruction|must alternate"


@dataclass(frozen=True)
class ChatRequest:
    """What is asked of a model, whatever its server."""

    model: str
    system: str
    # The user's message: a text, or a list of OpenAI's content parts.
    content: str | list[JSON]
    max_tokens: int
    # With no schema the reply is free text. With no temperature the model uses its own.
    schema: JSON | None = None
    temperature: float | None = None
    # True if somebody chose `max_tokens`. It is then never raised or left out.
    exact_limit: bool = False


class Sent(TypedDict):
    """The settings that a request really had. None stands for one that was left out."""

    temperature: float | None
    max_tokens: int | None
    length_field: str
    response_format: str
    # Whether the schema was strict, and whether it kept any bounds on numbers and lists.
    strict: bool
    bounds: bool
    # The role of the message that held the instructions.
    instructions_as: str


@dataclass(frozen=True)
class Dialect:
    length_field: str = LENGTH_FIELDS[0]
    response_format: str = RESPONSE_FORMATS[0]
    takes_temperature: bool = True
    takes_bounds: bool = True
    takes_system_role: bool = True
    thinks: bool = False
    # A length limit from this size up is left out, so that the server's own lower one holds.
    refused_limit: int | None = None
    # Takes the place of `response_format` for one schema that the server could not use.
    fallback_format: str = ""

    def sent(self, request: ChatRequest) -> Sent:
        reply_format = "text" if request.schema is None else self._format
        has_schema = reply_format in ("json_schema", _LOOSE_SCHEMA)
        return Sent(
            temperature=request.temperature if self.takes_temperature else None,
            max_tokens=self._limit(request),
            length_field=self.length_field,
            response_format="json_schema" if has_schema else reply_format,
            strict=reply_format == "json_schema",
            bounds=has_schema and self.takes_bounds,
            instructions_as="system" if self.takes_system_role else "user",
        )

    def body(self, request: ChatRequest) -> JSON:
        sent = self.sent(request)
        reply_format: JSON = {"type": sent["response_format"]}
        if sent["response_format"] == "json_schema":
            schema = request.schema if sent["bounds"] else _without_bounds(request.schema)
            strict = {"strict": True} if sent["strict"] else {}
            reply_format["json_schema"] = {"name": "answer", **strict, "schema": schema}
        fields = {
            "model": request.model,
            "messages": self._messages(request),
            "temperature": sent["temperature"],
            self.length_field: sent["max_tokens"],
            "response_format": None if sent["response_format"] == "text" else reply_format,
        }
        return {name: value for name, value in fields.items() if value is not None}

    def differences(self) -> list[str]:
        """How it differs from the usual request, in phrases for a page."""
        phrases = {
            "takes no temperature": not self.takes_temperature,
            "gets room to think": self.thinks,
            f"takes {self.length_field}": self.length_field != LENGTH_FIELDS[0],
            f"takes no length limit of {self.refused_limit or 0:,} or more": self.refused_limit,
            "takes no bounds in a schema": not self.takes_bounds,
            "takes no schema": self.response_format != RESPONSE_FORMATS[0],
            "takes no system message": not self.takes_system_role,
        }
        return [phrase for phrase, holds in phrases.items() if holds]

    def remedies(self, request: ChatRequest, complaint: str) -> Iterator["Dialect"]:
        """Yields the changes that may answer a refusal, the likeliest first."""

        def says(pattern: str) -> bool:
            return re.search(pattern, complaint.lower()) is not None

        sent = self.sent(request)
        if says("max_completion_tokens") and says(_UNKNOWN_FIELD):
            # A server that insists on the newer name has a model that reasons.
            newer = self.length_field == LENGTH_FIELDS[0]
            yield replace(self, length_field=LENGTH_FIELDS[newer], thinks=self.thinks or newer)
        elif says(_LENGTH) and sent["max_tokens"] is not None:
            yield replace(self, refused_limit=sent["max_tokens"])
        if says("temperature") and not says(_OUT_OF_RANGE):
            yield replace(self, takes_temperature=False)
        if says(_SYSTEM_ROLE):
            yield replace(self, takes_system_role=False)
        if says(_BOUND):
            yield replace(self, takes_bounds=False)
        weaker = _WEAKER_FORMAT.get(self._format, "text")
        if says(_THIS_SCHEMA):
            yield replace(self, fallback_format=_LOOSE_SCHEMA if sent["strict"] else weaker)
        elif says(_FORMAT) and self.fallback_format:
            yield replace(self, fallback_format=weaker)
        elif says(_FORMAT):
            yield replace(self, response_format=weaker)

    @property
    def _format(self) -> str:
        return self.fallback_format or self.response_format

    def _limit(self, request: ChatRequest) -> int | None:
        if request.exact_limit:
            return request.max_tokens
        limit = request.max_tokens + (ROOM_TO_THINK if self.thinks else 0)
        return None if self.refused_limit and limit >= self.refused_limit else limit

    def _messages(self, request: ChatRequest) -> list[JSON]:
        system, content = request.system, request.content
        if system and self.takes_system_role:
            return [{"role": "system", "content": system}, {"role": "user", "content": content}]
        if system and isinstance(content, str):
            content = f"{system}\n\n{content}"
        elif system and isinstance(content, list):
            content = [{"type": "text", "text": system}, *content]
        return [{"role": "user", "content": content}]


class Negotiation:
    """One request's search for a dialect that its server takes."""

    def __init__(self, request: ChatRequest, dialect: Dialect) -> None:
        self.request, self.first, self.dialect = request, dialect, dialect
        self._tried = [dialect.sent(request)]

    @property
    def body(self) -> JSON:
        return self.dialect.body(self.request)

    @property
    def sent(self) -> Sent:
        return self.dialect.sent(self.request)

    def tries_again(self, completion: Completion) -> bool:
        """Moves on to another dialect, if this outcome suggests one that has not been tried."""
        if completion.failure == CUT_OFF_THINKING:
            remedies = [replace(self.dialect, thinks=True)]
        elif not completion.final:
            remedies = list(self.dialect.remedies(self.request, completion.failure))
        else:
            return False
        for dialect in remedies:
            if (sent := dialect.sent(self.request)) not in self._tried:
                self._tried.append(sent)
                self.dialect = dialect
                return True
        return False

    def lesson(self, completion: Completion) -> Dialect:
        """The dialect for later requests, once this one has reached the model."""
        return replace(self.dialect, thinks=self.dialect.thinks or completion.thought)


def _without_bounds(schema: Any) -> Any:
    """Replies are checked against the bounds in any case, and prompts give them in words."""
    if isinstance(schema, list):
        return [_without_bounds(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        # A property may have the same name as a keyword.
        keyword: {name: _without_bounds(each) for name, each in value.items()}
        if keyword == "properties"
        else _without_bounds(value)
        for keyword, value in schema.items()
        if keyword not in _BOUNDS
    }
