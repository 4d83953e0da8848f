"""Shows a lead Prolific's rules for screening out, on pages that work without its API."""

from typing import Any

from django import template

from annotation.models import Link
from annotation.payments.prolific import screening

register = template.Library()


@register.inclusion_tag("payments/prolific_code_advice.html")
def prolific_code_advice(link: Link) -> dict[str, Any]:
    return {
        "grounds": screening.screen_out_reasons(link.stage),
        "code": link.options.outcomes["screened_out"].code,
        "amount": screening.suggested_amount(link.stage),
        "currency": link.stage.terms.currency,
    }
