import json
import threading

import pytest

from annotation.model_annotators import run_setup, runs, server_run
from annotation.model_annotators.run_job import execute_run
from annotation.model_annotators.run_progress import progress_of_run
from annotation.models import Judgement, Reply, Run
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import digest
from projects.model_servers.completions import CUT_OFF
from projects.models import ModelServer
from tests.support.chat import Fault, user_text

TEA = {"answers": ["tea"]}


def resumed(cap=None):
    runs.reopen(run := Run.objects.last(), cap)
    execute_run(run, ProgressReporter())
    return Run.objects.last()


def test_each_sample_is_a_request_and_only_a_valid_reply_is_a_label(make_stage, chat, ask):
    chat.faults = [
        Fault(content='{"answers": ["tea"]}', finish_reason="length"),
        None,
        Fault(content=" "),
        Fault(content='Sure! {"answers": ["tea"]}'),
        Fault(content='{"answers": ["tea", "pasta"]}'),
        Fault(content='```json\n{"answers": ["pasta"]}\n```'),
    ]
    run = ask(stage := make_stage(), samples=6)
    assert (run.state, run.requests) == ("done", 6)
    assert all("n" not in x and x["temperature"] == 1 and x["max_tokens"] for x in chat.requests)
    assert progress_of_run(run).failures == {"Cut off": 1, "Empty": 1, "Invalid": 1, "Not JSON": 1}
    labels = list(Judgement.objects.order_by("pk").values_list("repeat", "answer"))
    assert labels == [(0, TEA), (1, {"answers": ["pasta"]})]

    order = run_setup.run_options(stage, "mock/tiny", "all", samples=7)
    assert run_setup.estimate_cost(stage, order).requests == 1
    again = progress_of_run(ask(stage, samples=7))
    assert (again.reused, again.labels, again.failed, len(chat.requests)) == (6, 3, 4, 7)
    assert ask(stage, samples=2, temperature=0.5).requests == 2


def test_the_servers_settings_shape_the_request(make_stage, chat, ask):
    stage = make_stage()
    ask(stage)
    chat.connect(length_field="max_completion_tokens", response_format="json_object")
    ask(stage, max_tokens=9)
    chat.connect(response_format="text")
    ask(stage)
    first, second, third = chat.requests
    assert (first["temperature"], first["response_format"]["json_schema"]["name"]) == (0, "answer")
    assert (second["max_completion_tokens"], "max_tokens" in second) == (9, False)
    assert (second["response_format"], "response_format" in third) == (
        {"type": "json_object"},
        False,
    )


def test_retries_count_towards_the_cap_and_a_higher_one_resumes(make_stage, chat, ask):
    chat.faults = [
        Fault(429, {"Retry-After": "0"}),
        Fault(429),
        Fault(503),
        None,
        Fault(drops=True),
    ]
    run = ask(make_stage(3), cap=5)
    assert (run.state, len(chat.requests), run.replies.count()) == ("stopped", 5, 1)
    assert run.note.startswith("It reached its cap of 5 requests.")
    assert (resumed().state, len(chat.requests)) == ("stopped", 5)
    assert (resumed(7).state, len(chat.requests), Judgement.objects.count()) == ("done", 7, 3)


def test_what_got_no_reply_is_asked_again_on_resuming(make_stage, chat, ask):
    chat.faults = [Fault(503)] * 4
    with pytest.raises(InputError, match=r"no reply.*503: Not now"):
        ask(make_stage(3))
    assert (Run.objects.get().state, Reply.objects.count()) == ("stopped", 2)
    assert resumed().state == "done"
    assert [user_text(x) for x in chat.requests[4:]] == [f"Question {n}?" for n in (2, 3, 1)]


def test_a_request_that_was_turned_down_is_a_failure_that_a_new_run_repeats(make_stage, chat, ask):
    chat.faults = [Fault(400, body={"error": "The context is too short"})]
    run = ask(stage := make_stage(2))
    progress = progress_of_run(run)
    assert (progress.status, progress.failures) == ("incomplete", {"Rejected": 1})
    assert (ask(stage).requests, len(chat.requests)) == (1, 3)


def test_resuming_asks_again_for_what_failed_and_keeps_the_failures(make_stage, chat, ask):
    chat.faults = [Fault(400), Fault(content="no")] * 10
    with pytest.raises(InputError, match="20 replies in a row"):
        ask(make_stage(25))
    progress = progress_of_run(resumed())
    assert (progress.status, progress.labels, len(chat.requests)) == ("done", 25, 45)
    assert Reply.objects.filter(replaced=True).exclude(failure="").count() == 20


def test_requests_that_fail_again_do_not_keep_a_run_from_its_end(
    make_stage, chat, ask, monkeypatch
):
    monkeypatch.setattr(server_run, "MAX_FAILURES", 2)
    chat.reply = lambda body: TEA if user_text(body)[-2] in "246" else "no"
    ask(make_stage(6))
    progress = progress_of_run(resumed())
    assert (progress.status, progress.failed, len(chat.requests)) == ("incomplete", 3, 9)


def test_a_finished_run_goes_on_counting_while_it_asks_again(make_stage, chat, ask):
    chat.faults = [Fault(content="no")]
    run = ask(make_stage(2), cap=2)
    runs.reopen(run)
    assert (run.state, progress_of_run(run).status) == ("done", "running")
    execute_run(run, ProgressReporter())
    run.refresh_from_db()
    assert (run.state, run.is_working, len(chat.requests)) == ("done", False, 2)
    assert "cap of 2 requests" in run.note


def test_replies_of_the_released_version_are_reused_unless_thinking_spoilt_them(
    make_stage, chat, ask
):
    run = ask(stage := make_stage(3, max_length=200))
    first, second, third = run.replies.order_by("item")
    schema = {"name": "answer", "schema": json.loads(run.brief["schema"])}
    body = {"model": "tiny", "temperature": 0.0, "max_tokens": 200}
    body["response_format"] = {"type": "json_schema", "json_schema": schema}
    shared = digest([chat.url, body, run.brief["system"]])
    assert first.digest == digest([shared, first.prompt, 0])

    run.replies.update(sent=None)
    run.replies.filter(pk=second.pk).update(raw="", failure=CUT_OFF)
    run.replies.filter(pk=third.pk).update(raw="<think></think>{}", failure="Not JSON")
    again = progress_of_run(ask(stage))
    assert (again.reused, again.labels) == (1, 3)


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (Fault(401), "does not accept its key", 1),
        (Fault(404), "answered 404", 1),
        (Fault(503), "5 items in a row got no reply", 20),
        (Fault(content="no"), "20 replies in a row gave no label. Not JSON", 20),
    ],
)
def test_a_hopeless_run_stops_early_with_the_cause(make_stage, chat, ask, fault, cause, requests):
    chat.reply = lambda body: fault
    with pytest.raises(InputError, match=cause):
        ask(make_stage(8), samples=10)
    assert cause in Run.objects.get(state="stopped").note
    assert len(chat.requests) == requests


def test_so_many_requests_are_open_at_once_and_no_more(make_stage, chat, ask):
    together = threading.Barrier(3, timeout=60)
    chat.reply = lambda body: (together.wait(), TEA)[1]
    assert progress_of_run(ask(make_stage(4), concurrency=3, samples=3)).labels == 12
    assert chat.most_at_once == 3


@pytest.mark.parametrize("how", ["stop", "stop and resume"])
def test_replies_that_come_just_after_a_stop_are_kept(make_stage, chat, ask, monkeypatch, how):
    monkeypatch.setattr(server_run, "GRACE_SECONDS", 60)
    cut = threading.Event()
    chat.reply = lambda body: (user_text(body) == "Question 1?" or cut.wait(60)) and TEA

    class Cutting(ProgressReporter):
        def progress(self, step, done, total):
            if done == 1 and not cut.is_set():
                runs.stop(Run.objects.get(), "Enough.")
                cut.set()
            if how == "stop and resume" and done == 3:
                runs.reopen(Run.objects.get())

    ask(make_stage(6), concurrency=3, feedback=Cutting())
    kept = 6 if how == "stop and resume" else 3
    assert (len(chat.requests), Judgement.objects.count()) == (kept, kept)
    assert (resumed().state, len(chat.requests), Judgement.objects.count()) == ("done", 6, 6)


def test_a_stop_ends_a_long_wait_for_a_retry(make_stage, chat, ask, monkeypatch):
    monkeypatch.setattr(server_run, "POLL_SECONDS", 0.01)
    chat.faults = [Fault(429, {"Retry-After": "100"})]

    class Stopping(ProgressReporter):
        def progress(self, step, done, total):
            if "to try again in 2 minutes. The server answered 429" in step:
                runs.stop(Run.objects.get(), "Enough.")

    assert ask(make_stage(), feedback=Stopping()).requests == 1


def test_a_reply_is_never_saved_without_its_label(make_stage, ask, monkeypatch):
    monkeypatch.setattr(runs, "store_labels", None)
    with pytest.raises(TypeError):
        ask(make_stage())
    assert (Reply.objects.count(), Run.objects.get().state) == (0, "stopped")


def test_a_run_goes_only_to_the_address_that_it_began_with(make_stage, chat, ask):
    ask(make_stage(2), cap=1)
    ModelServer.objects.update(url=f"{chat.url}/other")
    with pytest.raises(InputError, match="another address"):
        resumed(9)
    ModelServer.objects.all().delete()
    with pytest.raises(InputError, match="removed"):
        resumed(9)
    assert len(chat.requests) == 1
