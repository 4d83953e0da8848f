"""Runs a user's regular expression, within bounds of time and memory."""

import math
import re
from itertools import islice

import regex

from manyvoices.errors import InputError, quoted

MAX_LENGTH, MAX_UNROLLED, MAX_MATCHES, SECONDS = 1000, 200_000, 100_000, 0.5
_JAVA = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\k<(\w+)>|\\x\{([0-9a-fA-F]{1,6})\}|\\.", re.S)


def matches(pattern: str, text: str) -> list[regex.Match[str]]:
    """Takes Java's syntax as well as Python's. The caller adds the place to any InputError."""
    if len(pattern) > MAX_LENGTH or _unrolled(pattern) > MAX_UNROLLED:
        raise InputError(f"{quoted(pattern)} is too long, or repeats too much.")
    if re.search(r"\(\?[a-zA-Z01]*x", pattern):  # Comments could hide a count from `_unrolled`.
        raise InputError(f"{quoted(pattern)} has the flag x. Write it without.")
    try:
        compiled = regex.compile(_JAVA.sub(_from_java, pattern), regex.VERSION1)
    except Exception as error:  # The parser has other errors than its own for some patterns.
        raise InputError(f"{quoted(pattern)} is not a regular expression: {error}.") from None
    try:
        return list(islice(compiled.finditer(text, timeout=SECONDS), MAX_MATCHES))
    except (TimeoutError, MemoryError):
        raise InputError(f"{quoted(pattern)} takes too long to run. Simplify it.") from None


def _unrolled(pattern: str) -> int:
    """Returns an upper bound on the compiled size, as compiling unrolls repeats with no timeout."""
    bare = re.sub(r"\\.", "a", pattern, flags=re.S)
    counts = [
        (x[1], int(x[2] or 1) + 1) for x in re.finditer(r"(?<=(.))(?:\{(\d+)|\+)", bare, re.S)
    ]
    nested = math.prod(count for before, count in counts if before == ")")
    return nested * (len(bare) + sum(count for before, count in counts if before != ")"))


def _from_java(found: re.Match[str]) -> str:
    literal, group, code = found.groups()
    if literal is not None:
        return regex.escape(literal)
    if group or code:
        return f"(?P={group})" if group else f"\\U{code:0>8}"
    return {r"\e": r"\x1b", r"\z": r"\Z", r"\Z": r"(?=\n?\Z)"}.get(found[0], found[0])
