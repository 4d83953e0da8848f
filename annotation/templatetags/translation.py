"""`{% t "A phrase" %}` translates the phrase into the page's `language`, if it can."""

from django import template
from django.template import Context

from annotation.languages import Language
from manyvoices.errors import Message

register = template.Library()


@register.simple_tag(takes_context=True)
def t(context: Context, phrase: str, **values: object) -> str:
    language = context.get("language") or Language()
    text = language.message(phrase) if isinstance(phrase, Message) else language(phrase, **values)
    # A template's literals are marked as safe. Joining drops the mark, so that the text is escaped.
    return "".join(text)
