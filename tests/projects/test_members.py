from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from projects.models import Invitation, Lead
from projects.studies import create_study
from tests.support.pages import colleague

TEAM = "/studies/study/team/"
NEW = {"email": "New@lab.example", "password": "a long password"}


@pytest.fixture
def study(lead):
    return create_study("study", "Study")


def invite(client, role="editor"):
    return urlsplit(client.post(TEAM, {"role": role}).context["link"]).path


def roles(study):
    return list(study.memberships.order_by("pk").values_list("role", flat=True))


def test_an_invitation_makes_an_account_once_and_a_preview_does_not_use_it(study, client):
    path, guest = invite(client), Client()
    assert "invites you as editor" in guest.get(path).text
    assert guest.post(path, NEW, follow=True).context["member"].role == "editor"
    assert Client().post(path, NEW | {"email": "b@lab.example"}).status_code == 410
    assert (Lead.objects.count(), roles(study)) == (2, ["owner", "editor"])


def test_a_lead_accepts_with_their_account_and_nobody_takes_one_over(study, client, lead):
    path = invite(client, "viewer")
    assert "Sign in to accept" in Client().post(path, NEW | {"email": lead.email}).text
    client.post(path)
    assert roles(study) == ["owner"]
    colleague().post(path)
    assert roles(study) == ["owner", "viewer"]


def test_a_link_ends_when_revoked_when_old_and_with_its_senders_ownership(study, client):
    revoked = invite(client)
    client.post(f"{TEAM}invitations/{Invitation.objects.get().pk}/revoke/")
    old = invite(client)
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    orphaned = invite(colleague(study, "owner"))
    client.post(f"{TEAM}{study.memberships.last().pk}/", {"role": "editor"})
    assert [Client().get(path).status_code for path in (revoked, old, orphaned)] == [410] * 3


def test_nobody_is_invited_as_owner(study, client):
    assert client.post(TEAM, {"role": "owner"}).context["link"] == ""


def test_members_leave_or_are_removed_but_the_last_owner_stays(study, client):
    viewer, editor = colleague(study), colleague(study, "editor")
    mine, viewers, editors = (f"{TEAM}{x.pk}/" for x in study.memberships.order_by("pk"))
    for change in ({"remove": ""}, {"role": "viewer"}):
        assert "needs an owner" in client.post(mine, change, follow=True).text
    viewer.post(viewers, {"remove": ""})
    client.post(editors, {"role": "owner"})
    editor.post(mine, {"remove": ""})
    assert roles(study) == ["owner"]
    assert [x.get(TEAM).status_code for x in (client, viewer, editor)] == [404, 404, 200]
