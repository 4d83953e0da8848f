"""Leads' accounts, and the one-time links that lead to them."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.db.models import QuerySet
from django.utils import timezone

from projects.models import Lead, Membership, OneTimeLink, Study
from projects.text import digest
from projects.transactions import writing

LINK_LIFETIME = timedelta(days=7)
DEMO_EMAIL = "demo@manyvoices.invalid"


def setup_token() -> str | None:
    """A token that makes the first account, or None once a lead has a password."""
    if Lead.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    return _issue(None)


def sign_in_token(lead: Lead) -> str:
    return _issue(lead)


def may_set_up(token: str) -> bool:
    return _links(token).filter(lead=None).exists()


def set_up(token: str, email: str, password: str) -> Lead | None:
    """Makes the operator's account, or returns None if the token is spent."""
    hashed = make_password(password)
    with writing():
        spent, _ = _links(token).filter(lead=None).delete()
        if not spent:
            return None
        OneTimeLink.objects.all().delete()
        return _save_operator(email.lower(), hashed)


def redeem(token: str) -> Lead | None:
    with writing():
        link = _links(token).exclude(lead=None).select_for_update().first()
        if link is None:
            return None
        link.delete()
        return link.lead


def demo_lead() -> Lead:
    """The operator. If there is none, one without a password, which `set_up` can take over."""
    with writing():
        operator = Lead.objects.filter(is_operator=True).first()
        return operator or _save_operator(DEMO_EMAIL, make_password(None))


def _save_operator(email: str, password: str) -> Lead:
    lead, _ = Lead.objects.update_or_create(
        is_operator=True, defaults={"email": email, "password": password}
    )
    Membership.objects.bulk_create(
        Membership(study=study, lead=lead, role=Membership.Role.OWNER)
        for study in Study.objects.filter(memberships=None)
    )
    return lead


def _issue(lead: Lead | None) -> str:
    token = secrets.token_urlsafe(24)
    with writing():
        expires = timezone.now() + LINK_LIFETIME
        OneTimeLink.objects.create(token_hash=digest(token), lead=lead, expires=expires)
    return token


def _links(token: str) -> QuerySet[OneTimeLink]:
    return OneTimeLink.objects.filter(token_hash=digest(token), expires__gt=timezone.now())
