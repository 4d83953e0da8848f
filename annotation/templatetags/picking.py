from collections.abc import Sequence
from typing import Any

from django import template
from django.db.models import QuerySet

from annotation.models import Stage
from annotation.tasktypes import TASK_TYPES

register = template.Library()


@register.filter
def nth(values: Sequence[Any], number: object) -> Any:
    """Counts from 1. Anything else, as an address may hold, gives the first."""
    text = str(number)
    found = text.isdecimal() and len(text) < 9 and 0 < int(text) <= len(values)
    return values[int(text) - 1 if found else 0]


@register.filter
def first_of_type(stages: QuerySet[Stage], name: str) -> Stage | None:
    return stages.filter(type=name).first()


@register.filter
def percent(share: float) -> str:
    return f"{share:.1%}"


@register.filter
def first_asking(stages: QuerySet[Stage]) -> Stage | None:
    return stages.exclude(
        type__in=[x for x, kind in TASK_TYPES.items() if kind.asks_nobody]
    ).first()
