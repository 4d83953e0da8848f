"""Every page of a study starts from the lead's membership of it."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from projects.models import Lead, Membership


def signed_in(request: HttpRequest) -> Lead:
    if not isinstance(request.user, Lead):
        raise PermissionDenied("Sign in first.")
    return request.user


def membership(request: HttpRequest, key: str) -> Membership:
    """A study that is not the lead's looks like one that does not exist. Viewers cannot post."""
    memberships = signed_in(request).memberships.select_related("study")
    member = get_object_or_404(memberships, study__key=key)
    if request.method not in ("GET", "HEAD") and not member.can_edit:
        raise PermissionDenied("Viewers can read a study but not change it.")
    return member
