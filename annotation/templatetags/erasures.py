from django import template

from annotation.erasure.pending import waiting_annotators
from projects.models import Membership

register = template.Library()


@register.filter
def waiting_to_be_erased(member: Membership) -> int:
    """Counts the people who await erasure. Only an owner can erase, so others get 0."""
    return waiting_annotators().filter(study=member.study_id).count() if member.is_owner else 0
