"""`{% t "A phrase" %}` gives it in the page's `language`, or else in English."""

from django import template
from django.template import Context

from annotation.languages import Language

register = template.Library()


@register.simple_tag(takes_context=True)
def t(context: Context, phrase: str, **values: object) -> str:
    # A literal arrives marked as safe, and what comes back must be escaped.
    return "".join((context.get("language") or Language())(phrase, **values))
