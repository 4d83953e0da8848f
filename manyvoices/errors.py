from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can put right. The message is shown to them as it is."""


def refuse(problems: Sequence[str], most: int = 10) -> None:
    """Raises one error that lists the problems, if there are any."""
    if problems:
        more = [f"... and {len(problems) - most} more"] if len(problems) > most else []
        raise InputError("\n".join([*problems[:most], *more]))


def quoted(value: object, width: int = 60) -> str:
    """A user's value, made short enough and safe enough to stand in a message."""
    text = repr(value)
    return text if len(text) <= width else f"{text[: width - 2]}…{text[-1]}"


def listed(values: Iterable[object], most: int = 8) -> str:
    shown = [quoted(value) for value in values]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(value: str, allowed: Iterable[str]) -> str:
    """A sentence with the likely spelling, or else with what is allowed."""
    allowed = list(allowed)
    if close := get_close_matches(value.lower(), allowed, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listed(allowed, 25)}." if allowed else "There are none yet."
