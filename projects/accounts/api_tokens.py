"""API tokens. A token has all the rights of its lead, and only its hash is stored."""

import secrets
from datetime import timedelta

from django.utils import timezone

from manyvoices.text.strings import digest
from projects.database.transactions import write_transaction
from projects.models import ApiToken, Lead

# A token's time of last use is updated only this often, so that most reads cause no write.
USE_PRECISION = timedelta(hours=1)


def issue_token(lead: Lead, name: str) -> str:
    secret = f"mv_{secrets.token_urlsafe(30)}"
    with write_transaction():
        lead.tokens.create(name=name, token_hash=digest(secret))
    return secret


def revoke_token(token: ApiToken) -> None:
    with write_transaction():
        token.delete()


def bearer_secret(authorization: str) -> str | None:
    """The token in the header, or None for another scheme, such as a proxy's Basic."""
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() in ("bearer", "token") else None


def lead_for_token(secret: str) -> Lead | None:
    token = ApiToken.objects.filter(token_hash=digest(secret)).select_related("lead").first()
    if token and not (token.used and token.used > timezone.now() - USE_PRECISION):
        with write_transaction():
            ApiToken.objects.filter(pk=token.pk).update(used=timezone.now())
    return token.lead if token else None
