from projects.models import ProlificToken
from tests.support.pages import colleague
from tests.support.paid import click, said

ACCOUNT = "/account/prolific/"


def test_a_token_goes_in_and_never_comes_back(lead, client, prolific):
    assert ACCOUNT in client.get("/account/").text
    assert "not a whole token" in said(click(client, ACCOUNT, token="short"))
    page = click(client, ACCOUNT, token=f" {prolific.token}\n")
    assert "You entered a token" in page.text
    assert prolific.token not in page.text + ProlificToken.objects.get().sealed
    assert "You entered" not in colleague().get(ACCOUNT).text
    click(client, ACCOUNT, forget="")
    assert not ProlificToken.objects.exists()


def test_only_the_operator_lets_the_server_contact_prolific(lead, client, prolific, monkeypatch):
    monkeypatch.delenv("MANYVOICES_PROLIFIC_URL")
    other = colleague()
    assert other.post(ACCOUNT, {"switch": "on"}).status_code == 403
    assert "switched off" in said(click(other, ACCOUNT, token=prolific.token))
    click(client, ACCOUNT, switch="on")
    assert "is saved" in said(click(other, ACCOUNT, token=prolific.token))
