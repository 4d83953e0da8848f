from collections.abc import Iterable, Sequence
from typing import Any

from django import template

from annotation.models import Stage

register = template.Library()


@register.filter
def nth(values: Sequence[Any], number: object) -> Any:
    """The value at this position, counted from 1. A bad number, as from a URL, gives the first."""
    text = str(number)
    found = text.isdecimal() and len(text) < 9 and 0 < int(text) <= len(values)
    return values[int(text) - 1 if found else 0]


@register.filter
def first_of_type(stages: Iterable[Stage], name: str) -> Stage | None:
    return next((stage for stage in stages if stage.type == name), None)


@register.filter
def first_asking(stages: Iterable[Stage]) -> Stage | None:
    """The first stage that has a task for annotators."""
    return next((stage for stage in stages if not stage.asks_nobody), None)
