"""Stretches of text as a browser sends them, each with its quote."""

from collections.abc import Sequence
from itertools import pairwise

from annotation.tasktypes.base import Answer, InvalidAnswer
from manyvoices.errors import quoted
from manyvoices.text.segmentation import Parts

MAX_PARTS = 50


class QuotedSpan(Answer):
    start: int
    end: int
    text: str


def checked_parts(parts: Sequence[QuotedSpan], text: str, whose: str) -> Parts:
    """Returns the parts in order. Raises InvalidAnswer, whose message begins with `whose`."""
    for part in parts:
        if not 0 <= part.start < part.end <= len(text):
            cause = f"a part must start before it ends, within 0 to {len(text)}."
            raise InvalidAnswer(f"{whose}: {cause}")
        if (there := text[part.start : part.end]) != part.text:
            raise InvalidAnswer(
                f"{whose}: {part.start} to {part.end} is {quoted(there)}, not {quoted(part.text)}. "
                "Offsets count Unicode code points."
            )
    ordered = sorted((part.start, part.end) for part in parts)
    if any(later[0] < earlier[1] for earlier, later in pairwise(ordered)):
        raise InvalidAnswer(f"{whose}: two of its parts overlap.")
    return tuple(ordered)
