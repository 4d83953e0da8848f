"""Who belongs to a study, and the links that invite them."""

import secrets

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from manyvoices.errors import InputError
from manyvoices.text.strings import digest
from projects import audit
from projects.accounts.leads import LINK_LIFETIME
from projects.database.transactions import write_transaction
from projects.models import Invitation, Lead, Membership, Study

Role = Membership.Role


def invite(member: Membership, role: str, note: str = "") -> str:
    """Returns the token. Only its hash is kept, so it can be shown just this once."""
    token = secrets.token_urlsafe(24)
    with write_transaction():
        member.invitations.create(
            role=role, note=note, token_hash=digest(token), expires=timezone.now() + LINK_LIFETIME
        )
    return token


def open_invitations(study: Study) -> QuerySet[Invitation]:
    return _live().filter(sender__study=study).order_by("pk")


def find_invitation(token: str) -> Invitation | None:
    return _live().filter(token_hash=digest(token)).select_related("sender__study").first()


def revoke(invitation: Invitation) -> None:
    with write_transaction():
        invitation.delete()


def accept(invitation: Invitation, lead: Lead) -> None:
    """If the lead is already a member, their role stays and the invitation is not used up."""
    with write_transaction():
        study, role = invitation.sender.study, {"role": invitation.role}
        _, new = Membership.objects.get_or_create(study=study, lead=lead, defaults=role)
        if new and not _live().filter(pk=invitation.pk).delete()[0]:
            raise InputError("This invitation has just been used.")
        if new:
            audit.record(study.pk, f"Joined the team as {invitation.role}.", by=lead.email)


def accept_as_new(invitation: Invitation, email: str, password: str) -> Lead:
    hashed = make_password(password)
    try:
        with write_transaction():
            lead = Lead.objects.create(email=email.lower(), password=hashed)
            accept(invitation, lead)
    except IntegrityError:
        raise InputError("There is an account with this email. Sign in to accept.") from None
    return lead


def set_role(member: Membership, role: str | None) -> None:
    """With no role, removes the member. Their unused invitations go when they stop being owner."""
    with write_transaction():
        owners = member.study.memberships.select_for_update().filter(role=Role.OWNER)
        if role != Role.OWNER:
            if list(owners) == [member]:
                raise InputError("A study needs an owner. Make somebody else an owner first.")
            member.invitations.all().delete()
        audit.record(member.study_id, f"Made {member.lead.email} {role or 'leave the team'}.")
        if role:
            Membership.objects.filter(pk=member.pk).update(role=role)
        else:
            member.delete()


def _live() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now())
