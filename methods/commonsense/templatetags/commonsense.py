from collections.abc import Sequence

from django import template
from django.core.paginator import Page, Paginator

from manyvoices.records import JSON

register = template.Library()


@register.simple_tag
def clustering_page(clusterings: Sequence[JSON], number: str) -> Page[JSON]:
    """A question's page shows one clusterer's work at a time."""
    return Paginator(clusterings, 1).get_page(number)
