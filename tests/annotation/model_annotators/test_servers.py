import pytest

from manyvoices.errors import InputError
from projects.model_servers.servers import client_for
from projects.models import ModelServer
from tests.support.chat import chat_server
from tests.support.pages import colleague

PAGE = "/account/models/"
FORM = {"name": "lab", "concurrency": 2, "length_field": "max_tokens", "response_format": "text"}


def test_the_command_lists_the_models_and_keeps_the_key_for_one_address(db, run, chat, monkeypatch):
    with pytest.raises(InputError, match="needs a key"):
        run("connect", "lab", chat.url)
    monkeypatch.setenv("MANYVOICES_MODEL_KEY", chat.key)
    assert "with a key. It has 'tiny'" in run("connect", "lab", f"{chat.url}/v1/").out
    assert chat.key not in str(ModelServer.objects.values().get())

    monkeypatch.delenv("MANYVOICES_MODEL_KEY")
    run("connect", "lab", chat.url, "--concurrency", 9)
    with chat_server(str) as other:
        assert "key was removed" in run("connect", "lab", other.url).err
    assert "Authorization" not in other.headers[0]
    assert ModelServer.objects.values_list("sealed_key", "concurrency").get() == ("", 9)
    run("connect", "lab", "--remove")
    assert not ModelServer.objects.exists()


def test_bad_addresses_and_keys_in_the_clear_are_refused(db, run, monkeypatch):
    """With a model named, nothing is contacted."""
    monkeypatch.setenv("MANYVOICES_MODEL_KEY", "sk-a-long-secret")
    for url in ("localhost:1", "ftp://a", "http://", "http://a:x", "http://u:pw@a", "http://a?k=1"):
        with pytest.raises(InputError, match="The address must be"):
            run("connect", "lab", url, "--model", "m")
    for url in ("http://models.example", "http://134744072"):
        with pytest.raises(InputError, match="Use https"):
            run("connect", "lab", url, "--model", "m")
    for url in ("https://models.example/openai", "http://10.0.0.2:8000", "http://[::1]:8000"):
        run("connect", "lab", url, "--model", "m")
        assert ModelServer.objects.get().url == url


def test_only_the_operator_changes_servers_and_no_page_shows_the_key(lead, client, chat, settings):
    form, other = FORM | {"url": chat.url, "key": chat.key}, colleague()
    assert other.post(PAGE, form).status_code == 403
    refused = client.post(PAGE, form | {"name": "not a name"})
    assert "cannot be a key" in refused.text
    client.post(PAGE, form)
    client.post(f"{PAGE}?edit=lab", form | {"key": "", "concurrency": 3})
    assert ModelServer.objects.values_list("names", "concurrency").get() == (["tiny"], 3)
    for page in (refused, other.get(PAGE), client.get(f"{PAGE}?edit=lab")):
        assert chat.url in page.text
        assert chat.key not in page.text
    assert other.post(PAGE, {"remove": "lab"}).status_code == 403

    kept = ModelServer.objects.get()
    client.post(f"{PAGE}?edit=lab", form | {"key": "", "forget": "on", "models": "a\nb"})
    assert ModelServer.objects.values_list("names", "sealed_key").get() == (["a", "b"], "")
    settings.SECRET_KEY = "another"
    with pytest.raises(InputError, match="enter the key of lab again"):
        client_for(kept)
