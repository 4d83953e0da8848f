from collections.abc import Iterable, Sequence
from typing import Any

from django import template

from annotation.models import Stage

register = template.Library()


@register.filter
def nth(values: Sequence[Any], number: object) -> Any:
    """Counts from 1. Anything else, as an address may hold, gives the first."""
    text = str(number)
    found = text.isdecimal() and len(text) < 9 and 0 < int(text) <= len(values)
    return values[int(text) - 1 if found else 0]


@register.filter
def first_of_type(stages: Iterable[Stage], name: str) -> Stage | None:
    return next((stage for stage in stages if stage.type == name), None)


@register.filter
def first_asking(stages: Iterable[Stage]) -> Stage | None:
    return next((stage for stage in stages if not stage.asks_nobody), None)
