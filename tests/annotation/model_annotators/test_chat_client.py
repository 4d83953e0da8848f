import time
from email.utils import formatdate

import pytest

from projects.model_servers.client import (
    ATTEMPTS,
    MAX_BYTES,
    ChatClient,
    ServerMisconfigured,
    ServerUnavailable,
)
from tests.support.chat import Fault, chat_server
from tests.support.installation import free_port


def complete(chat, fault):
    chat.faults.append(fault)
    with ChatClient(chat.url, chat.key) as client:
        return client.start({"messages": []}).result()


def test_the_wait_is_the_one_asked_for_or_else_backs_off(chat, monkeypatch):
    def waits(status, **headers):
        with pytest.raises(ServerUnavailable, match=str(status)) as caught:
            complete(chat, Fault(status, {k.replace("_", "-"): v for k, v in headers.items()}))
        return [caught.value.wait(n) for n in range(1, ATTEMPTS + 1)]

    monkeypatch.setattr("projects.model_servers.client.FIRST_WAIT", 1)
    assert waits(429, retry_after="7") == [7, 7, 7, None]
    assert waits(429, retry_after="7", retry_after_ms="250")[0] == 0.25
    assert 50 < waits(503, retry_after=formatdate(time.time() + 60, usegmt=True))[0] <= 60
    quota = [{"error": {"message": "Quota", "details": [{}, {"retryDelay": "41s"}]}}]
    with pytest.raises(ServerUnavailable, match="429: Quota") as caught:
        complete(chat, Fault(429, body=quota))
    assert caught.value.wait(1) == 41
    for status in (408, 409, 429, 500, 503):
        *some, last = waits(status, retry_after="soon")
        assert all(0.75 * x <= y <= x for x, y in zip((1, 2, 4), some, strict=True))
        assert last is None
    with pytest.raises(ServerMisconfigured, match="a wait of 60 minutes"):
        waits(429, retry_after="3600")


def test_silence_and_a_broken_connection_can_be_retried(chat, monkeypatch):
    with pytest.raises(ServerUnavailable, match="broke"):
        complete(chat, Fault(drops=True))
    monkeypatch.setattr("projects.model_servers.client.TIMEOUT_SECONDS", 0.02)
    with pytest.raises(ServerUnavailable, match="in time"):
        complete(chat, Fault(hangs=True))


def test_a_redirect_is_not_followed(chat):
    with chat_server(str) as other, pytest.raises(ServerMisconfigured, match="redirects"):
        complete(chat, Fault(307, {"Location": f"{other.url}/v1/chat/completions"}))
    assert other.headers == []


def test_the_key_is_taken_out_of_whatever_the_server_says(chat):
    echo = {"error": {"message": f"{'x' * 290} {chat.key}"}}
    assert complete(chat, Fault(400, body=echo)).failure.endswith("x [key].")
    assert complete(chat, Fault(content=f"It is {chat.key}")).text == "It is [key]"
    for status in (401, 403, 500):
        with pytest.raises((ServerMisconfigured, ServerUnavailable)) as caught:
            complete(chat, Fault(status, body=echo))
        assert "sk-" not in str(caught.value)


def test_odd_replies_are_failures_with_a_cause(chat):
    odd = [
        ("Too large", Fault(content="x" * MAX_BYTES)),
        ("Rejected", Fault(body=b"<html>Sign in to the network</html>")),
        ("Rejected", Fault(body={"choices": []})),
        ("Empty", Fault(body={"choices": [{"message": {"content": 5}}], "usage": 1})),
        ("Refused", Fault(body={"choices": [{"message": {"refusal": "No."}}]})),
        ("Refused", Fault(content="{}", finish_reason="content_filter")),
        ("Refused", Fault(400, body={"error": {"message": "Filtered", "code": "content_filter"}})),
        ("Cut off", Fault(body={"choices": [{"finish_reason": "length"}]})),
        ("Empty", Fault(content="<think>It is {}.</think>")),
        ("Invalid", Fault(content='"\x00\ud800"')),
    ]
    assert [complete(chat, x).failure.partition(":")[0] for _, x in odd] == [x for x, _ in odd]


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        ('\n<think>Not {"a": 0}.</think>\n{"a": 1}', '{"a": 1}'),
        ('The template opened it.</think>{"a": 1}', '{"a": 1}'),
        ('[THINK]Hm.[/THINK]{"a": "</think>"}', '{"a": "</think>"}'),
        ('{"a": "<think>quoted</think>"}', '{"a": "<think>quoted</think>"}'),
    ],
)
def test_thinking_is_kept_but_is_no_part_of_the_answer(chat, content, answer):
    reply = complete(chat, Fault(content=content))
    assert (reply.raw, reply.text, reply.failure) == (content, answer, "")


def test_the_cause_of_a_failed_connection_is_named(chat):
    for url, cause in [
        (f"http://127.0.0.1:{free_port()}", "nothing is listening"),
        (chat.url.replace("http", "https"), "does not speak https"),
    ]:
        with ChatClient(url) as client, pytest.raises(ServerUnavailable, match=cause):
            client.models()
