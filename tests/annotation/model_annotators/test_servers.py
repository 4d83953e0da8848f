import pytest

from manyvoices.errors import InputError
from projects.model_servers.servers import client_for
from projects.models import ModelServer
from tests.support.chat import Fault, chat_server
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
        with pytest.raises(InputError, match="not sent to a new address"):
            run("connect", "lab", other.url)
        assert (other.headers, ModelServer.objects.get().url) == ([], chat.url)
        monkeypatch.setenv("MANYVOICES_MODEL_KEY", "")
        run("connect", "lab", other.url)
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


def test_changing_a_server_keeps_what_was_not_given(db, run, chat):
    chat.connect("lab", concurrency=7)
    run("connect", "lab", "--model", "mine", "--response-format", "text")
    before = ModelServer.objects.values().get()
    run("connect", "lab", chat.url)
    assert ModelServer.objects.values().get() == before
    assert (before["names"], before["concurrency"], bool(before["sealed_key"])) == (
        ["mine"],
        7,
        True,
    )

    assert "'tiny'" in run("connect", "lab", "--all-models").out
    chat.models.append("new")
    assert "'new'" in run("connect", "lab", chat.url).out


def test_the_page_neither_overwrites_a_server_nor_sends_its_key_elsewhere(lead, client, chat):
    chat.connect("lab")
    before = ModelServer.objects.values().get()
    with chat_server(str) as other:
        assert "already a server" in client.post(PAGE, FORM | {"url": other.url}).text
        moved = client.post(f"{PAGE}?edit=lab", FORM | {"url": other.url})
    assert "unless you give it again" in moved.text
    assert (other.headers, ModelServer.objects.values().get()) == ([], before)


def test_a_test_sends_one_request_and_shows_the_reply_or_the_cause(lead, client, run, chat):
    def tested(fault):
        chat.faults.append(fault)
        return client.post(PAGE, {"test": "mock"}, follow=True).text

    chat.connect()
    assert "Test the connection" in client.get(PAGE).text
    assert colleague().post(PAGE, {"test": "mock"}).status_code == 403
    assert "&lt;b&gt;Hello" in tested(Fault(content="<think>Hm</think><b>Hello"))
    assert len(chat.requests) == 1
    assert "failed. The server answered 503: Not now." in tested(Fault(503))
    assert "failed. Rejected: the server answered 400: No." in tested(
        Fault(400, body={"error": "No"})
    )
    assert '{"answers": ["tea"]}' in run("connect", "mock", "--test").out

    assert "gets room to think" in client.get(PAGE).text
    assert "room to think" not in client.post(PAGE, {"relearn": "mock"}, follow=True).text
