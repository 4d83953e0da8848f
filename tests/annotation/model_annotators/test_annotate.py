"""Runs from the command and from the pages, and what becomes of their samples."""

import json
import re
import threading
from itertools import cycle

import pytest

from annotation.lead_actions.advance_stage import is_behind
from annotation.model_annotators.run_setup import choice_of, destination, model_choices
from annotation.models import Judgement, Run, Stage, System
from annotation.stages.progress import progress_of
from manyvoices.errors import InputError
from tests.support.chat import Fault, user_text
from tests.support.installation import eventually
from tests.support.pages import do_jobs
from tests.support.studies import Person, reference

ANNOTATE = ("annotate", "study", "--model", "tiny")


def address(run):
    return f"/studies/study/stages/{run.stage.key}/models/{run.pk}/"


def test_the_command_estimates_first_and_resumes_its_own_order(make_stage, run, chat):
    make_stage(3)
    with pytest.raises(InputError, match="no model server yet"):
        run(*ANNOTATE)
    chat.connect()
    said = run(*ANNOTATE, "--samples", 2, "--estimate").out
    assert f"{chat.url[7:]}, the machine that Manyvoices runs on" in said
    assert "3 items: 6 requests" in said
    for options, cause in [
        (["--model", "tinny"], "Did you mean 'tiny'"),
        (["--model", "classifier"], "no model that can take"),
        (["--scope", "sealed"], "no scope"),
        (["--suggest"], "no suggestions"),
        (["--temperature", "nan"], "from 0 to 2"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(*ANNOTATE, *options)
    assert not chat.requests

    for cap in (["--cap", 2], []):
        with pytest.raises(InputError, match=r"cap of 2 requests.*higher --cap"):
            run(*ANNOTATE, *cap)
    done = run(*ANNOTATE, "--cap", 3, "--json").json
    assert (done["run"], done["state"], done["labels"]) == ("tiny (run 1)", "done", 3)
    assert run(*ANNOTATE, "--json").json["reused"] == 3
    chat.connect("second")
    with pytest.raises(InputError, match="--server"):
        run(*ANNOTATE)


def test_the_command_fails_with_no_label_and_asks_failures_again(make_stage, run, chat):
    make_stage(2)
    chat.connect(concurrency=1)
    chat.faults = [Fault(400), Fault(content="no"), None, Fault(content="no")]
    with pytest.raises(InputError, match=r"Nothing was labelled\. Not JSON"):
        run(*ANNOTATE)
    second = run(*ANNOTATE, "--json")
    assert (second.json["state"], second.json["labels"]) == ("incomplete", 1)
    assert "--retry-failed" in second.err
    third = run(*ANNOTATE, "--retry-failed", "--json").json
    assert (third["run"], third["state"], third["requests"]) == ("tiny (run 1)", "done", 5)
    with pytest.raises(InputError, match="no run with these options"):
        run(*ANNOTATE, "--retry-failed")


def test_after_a_kill_only_the_request_under_way_is_sent_again(live, make_stage, run, chat):
    killed = threading.Event()
    chat.reply = lambda body: (len(chat.requests) < 3 or killed.wait(60)) and {"answers": ["tea"]}
    make_stage(4)
    chat.connect(concurrency=1)
    process = live.start(*ANNOTATE)
    eventually(lambda: len(chat.requests) == 3)
    process.kill()
    process.wait()
    killed.set()
    done = run(*ANNOTATE, "--json").json
    assert (done["run"], done["labels"], done["requests"]) == ("tiny (run 1)", 4, 5)


def test_the_destination_says_how_far_the_items_go():
    assert destination("http://10.0.0.2:8000").endswith("another machine on a private network.")
    assert destination("http://models.example").endswith("and its network, unencrypted.")


def test_free_answers_are_scored_and_never_taken_for_peoples(
    make_stage, lead, client, run, write, chat, ask
):
    stage = make_stage(per_item=2, then=[{"key": "groups", "type": "cluster"}])
    said = cycle(["make tea", "make tea", "cook pasta"])
    chat.reply = lambda body: {"answers": [next(said)]}
    labelled = ask(stage, samples=3)
    progress = progress_of(Stage.objects.filter(pk=stage.pk))[0]
    assert (progress.judgements, progress.annotators, progress.by_models) == (0, 0, 3)
    assert "Waits for the first judgements" in client.get("/studies/study/").text

    table = client.get(address(labelled), {"samples": ""}).text
    assert table.splitlines()[:2] == [
        "item,answer,count,system,annotator_kind",
        "q1,make tea,2,tiny (run 1),model",
    ]
    files = ["--reference", write("r.jsonl", reference()), "--predictions", write("p.csv", table)]
    scored = run("score", "distribution", *files, "--json")
    assert scored.result("kl", "tiny (run 1)")["value"] > 0

    run("simulate", "study")
    groups = Stage.objects.get(key="groups")
    assert "pasta" not in json.dumps(groups.items.get().fields)
    ask(stage, samples=4)
    assert not is_behind(Stage.objects.get(key="groups"))
    assert run("report", "study", "--json").result("kl", "tiny (run 2)")


@pytest.mark.method("ratings")
def test_ratings_are_scored_in_the_study_and_from_the_table(
    make_form, lead, client, run, write, chat, ask
):
    questions = [{"key": x, "kind": "scale", "max": 3} for x in ("score", "other")]
    stage = make_form(3, questions=questions, per_item=2)
    for person in (Person(stage, "a"), Person(stage, "b")):
        for _ in range(3):
            person.give(score=int(person.post()["shown"]["fields"][0]["text"][-1]), other=1)
    chat.reply = lambda body: {"score": int(user_text(body)[5]), "other": 3}
    labelled = ask(stage, samples=2)
    assert System.objects.get().outputs["i2"]["score"] == {"counts": {"2": 2}}

    report = run("report", "study", "--json")
    assert "repeat" not in report.err
    results = {(x["measure"], x["subject"], x["question"]): x for x in report.json["results"]}
    assert results["spearman", "tiny (run 1)", "score"]["value"] == pytest.approx(1)
    assert results["mean", None, "other"]["value"] == 1

    rows = "".join(f"i{n},{who},{n}\n" for n in (1, 2, 3) for who in "ab")
    people = write("r.csv", f"item,annotator,label\n{rows}")
    table = write("p.csv", client.get(address(labelled), {"samples": "score"}).text)
    scored = run("score", "ratings", "--reference", people, "--predictions", table, "--json")
    assert scored.result("spearman", "tiny (run 1)")["value"] == pytest.approx(1)


@pytest.mark.method("corrections")
def test_corrections_become_a_system(make_stage, write, chat, ask):
    write("s.csv", "id,source\ns1,She have it.\n")
    later = {"key": "fix", "type": "correction", "items": "s.csv"}
    chat.reply = lambda body: {"text": user_text(body).replace("have", "has")}
    ask(make_stage(then=[later]).study.stages.get(key="fix"))
    assert System.objects.get().outputs == {"s1": {"1": "She has it."}}


@pytest.mark.method("codebooks")
def test_a_lead_starts_a_run_in_two_steps_and_follows_it(make_stage, lead, client, write, chat):
    write("t.csv", "id,text\nt1,A bus\nt2,A car\n")
    coding = {"key": "coding", "type": "codebook", "items": "t.csv", "codes": ["bus"]}
    stage = make_stage(then=[coding]).study.stages.get(key="coding")
    assert "operator sets up" in client.get("/studies/study/stages/answers/models/").text
    page = "/studies/study/stages/coding/models/"
    form = {"choice": chat.connect(), "scope": "all", "samples": 1, "suggests": "on"}
    assert list(model_choices(stage)) == ["classifier", "mock/tiny"]
    assert "nothing leaves" in client.post(page, form | {"choice": "classifier"}).text
    assert "no such items" in client.post(page, form | {"scope": "sealed"}).text

    confirming = client.post(page, form).text
    assert all(x in confirming for x in (chat.url[7:], "A bus", 'value="12"'))
    assert not Run.objects.exists()
    form |= {"start": re.search(r'name="start" value="(\w+)"', confirming)[1], "cap": 1}
    client.post(page, form)
    assert "Look again" in client.post(page, form).text
    run = Run.objects.get()
    assert (choice_of(run), run.suggests) == ("mock/tiny", True)

    good = {"codes": [{"reason": "It says so.", "code": "bus"}]}
    chat.reply = lambda body: good if "bus" in user_text(body) else "Hm."
    client.post(address(run), {"stop": ""})
    do_jobs()
    assert not chat.requests
    client.post(address(run), {"resume": ""})
    do_jobs()
    assert "Raise the cap" in client.get(page).text
    client.post(address(run), {"resume": "", "cap": 2})
    do_jobs()
    client.post(address(run), {"suggest": "off"})
    assert Run.objects.values_list("state", "suggests").get() == ("done", False)
    assert Judgement.objects.get().answer == {"codes": ["bus"], "reasons": {"bus": "It says so."}}

    failed = client.get(address(run), {"failed": ""}).text
    assert ("Hm." in failed, "It says so" in failed) == (True, False)
    assert "t1,0,codes,,bus,tiny (run 1),model" in client.get(address(run), {"samples": ""}).text
    lines = [json.loads(x) for x in client.get(address(run), {"replies": ""}).streaming_content]
    assert [(x["item"], x["failure"][:8], x["annotator_kind"]) for x in lines] == [
        ("t1", "", "model"),
        ("t2", "Not JSON", "model"),
    ]

    assert all(x in failed for x in (">Incomplete<", "Ask the failed ones again"))
    chat.reply = lambda body: good
    client.post(address(run), {"resume": "", "cap": 3})
    do_jobs()
    finished = client.get(address(run)).text
    assert (">Done<" in finished, "failed ones" in finished) == (True, False)
    assert (Judgement.objects.count(), len(chat.requests)) == (2, 3)
