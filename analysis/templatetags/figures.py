"""Lets templates write a figure by the rule in `manyvoices.inference.number_formats`."""

from django import template

from analysis.paper import measures
from manyvoices.records import JSON
from manyvoices.results import Result

register = template.Library()


@register.filter
def rounded(value: float | str | None, measure: str) -> str:
    """As in `{{ row.baseline|rounded:"kl" }}`. A value that is missing is a dash."""
    return measures.rounded(measure, value) if isinstance(value, int | float) else "–"


@register.filter
def percent(share: float | None) -> str:
    return rounded(share, "share")


@register.filter
def share_of(bar: JSON) -> str:
    """The share that a chart's bar stands for, as a percentage."""
    return percent(bar["percent"] / 100)


@register.filter
def figure(result: Result | JSON | None, part: str = "value") -> str:
    """A result's value, or with "low" or "high" an end of its interval."""
    row = result.as_json() if isinstance(result, Result) else result
    return rounded(row[part], row["measure"]) if row else "–"
