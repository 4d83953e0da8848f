"""Lets methods add to the core's pages without the core naming any of them."""

from django import template
from django.template import Context, TemplateDoesNotExist
from django.utils.safestring import SafeString, mark_safe

from manyvoices.registry import installed_methods

register = template.Library()


@register.simple_tag(takes_context=True)
def method_slot(context: Context, slot: str) -> SafeString:
    """Includes `<method>/slots/<slot>.html` for every method that has such a template."""
    assert context.template
    parts = []
    for name in installed_methods():
        try:
            found = context.template.engine.get_template(f"{name}/slots/{slot}.html")
        except TemplateDoesNotExist:
            continue
        with context.push():
            parts.append(found.render(context))
    return mark_safe("".join(parts))
