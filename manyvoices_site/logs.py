"""Formats the log so that it says what failed and where, and never for whom.

A path can hold a link's token, and an exception's message can hold anything that somebody sent.
So a request is named by its route, and an exception by its type and the lines that led to it.
"""

import logging
import re
import traceback
from collections.abc import Mapping
from typing import Any

OURS = ("manyvoices_site", "methods", "analysis", "annotation", "projects", "manyvoices")
_METHODS = {"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}
# The first line of these errors is safe to log: it is about code or a service, not about data.
_SAFE_TO_QUOTE = {"OperationalError", "InterfaceError", "ImportError", "NameError"}
_TRACEBACK = "Traceback (most recent call last)"
_FRAME_OR_TYPE = re.compile(r'^  File ".*", line \d+, in \S+$|^[\w.]+(?:Error|Exception)\b', re.M)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        if error and record.name.startswith("django.security"):
            return f"{line}: {describe(error)}"  # A bad request needs no traceback.
        return "\n".join([line, *_trace(error)])


def describe(error: BaseException) -> str:
    """The error's type, with its message where that cannot hold anybody's data."""
    cause = None
    if _SAFE_TO_QUOTE & {kind.__name__ for kind in type(error).__mro__}:
        cause = str(error).partition("\n")[0]
    elif isinstance(error, OSError):
        cause = error.strerror
    elif diagnosis := getattr(error, "diag", None):  # PostgreSQL's
        cause = diagnosis.constraint_name
    return f"{type(error).__name__}: {cause}" if cause else type(error).__name__


def _message(record: logging.LogRecord) -> str:
    ours = record.name.partition(".")[0] in OURS
    if (request := getattr(record, "request", None)) is None:
        return _text(record, ours)
    route = getattr(getattr(request, "resolver_match", None), "view_name", "(no route)")
    method = request.method if request.method in _METHODS else "?"
    named = f"{getattr(record, 'status_code', 'Failed:')} {method} {route}"
    return f"{named}: {_text(record, ours)}" if ours else named


def _text(record: logging.LogRecord, ours: bool) -> str:
    """Formats the message. In another library's messages, all values but numbers are redacted."""

    def safe(value: Any) -> Any:
        if isinstance(value, BaseException):
            return describe(value)
        if isinstance(value, int | float):
            return value
        # PostgreSQL puts the row that it refused on the lines after the first.
        return str(value).partition("\n")[0] if ours else "…"

    text = describe(record.msg) if isinstance(record.msg, BaseException) else str(record.msg)
    if isinstance(record.args, Mapping) and record.args:
        text %= {name: safe(value) for name, value in record.args.items()}
    elif record.args:
        text %= tuple(map(safe, record.args))
    # granian sends a traceback as text.
    before, printed, trace = text.partition(_TRACEBACK)
    return "\n".join([before.rstrip(), *_FRAME_OR_TYPE.findall(trace)]) if printed else text


def _trace(error: BaseException | None) -> list[str]:
    chain: list[BaseException] = []
    while error and not any(error is x for x in chain):
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return [
        "".join([f"{_TRACEBACK}:\n", *traceback.format_tb(x.__traceback__), describe(x)])
        for x in reversed(chain)
    ]
