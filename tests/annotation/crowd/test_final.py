import json

import pytest

from annotation.models import Item, Judgement, Ruling, Stage
from tests.support.pages import do_jobs, unzipped
from tests.support.studies import Person

QUEUE = "/studies/study/stages/form/final/"


def test_the_queue_runs_from_the_most_contested_and_the_judgements_stay(lead, client, make_form):
    stage = make_form(3, per_item=3)
    for name, scores in {"a": "111", "b": "111", "c": "123"}.items():
        Person(stage, name).rate(lambda text, scores=scores: int(scores[int(text[-1]) - 1]))
    before = list(Judgement.objects.values())
    assert [x["item"].key for x in client.get(QUEUE).context["rows"]] == ["i3", "i2"]

    page = client.get(f"{QUEUE}?next", follow=True)
    path, answers = page.request["PATH_INFO"], page.context["answers"]
    assert [x["people"] for x in answers] == [2, 1]
    for _ in range(2):
        page = client.post(path, {"use": answers[1]["judgement"].pk, "note": "=Why"}, follow=True)
    assert (page.context["item"].key, Ruling.objects.count()) == ("i2", 1)
    assert 'i3,"{""score"": 3}",\'=Why,1,' in client.get(f"{QUEUE}?csv").text
    row = json.loads(unzipped(client.get("/studies/study/data.zip"))["final_answers.jsonl"])
    assert (row["item"], row["answer"]) == ("i3", {"score": 3})

    client.post(path, {"take_back": ""})
    assert client.get(QUEUE).context["waiting"] == 2
    assert list(Judgement.objects.values()) == before
    other = Judgement.objects.filter(item__key="i1").first()
    assert client.post(path, {"use": other.pk}).status_code == 404


def test_free_text_is_contested_where_it_differs(lead, client, make_form):
    stage = make_form(1, questions=[{"key": "why", "kind": "text"}])
    for name, text in {"a": "Tea", "b": "tea", "c": "soup"}.items():
        Person(stage, name).give(why=text)
    assert round(client.get(QUEUE).context["rows"][0]["apart"], 2) == 0.67


def test_an_experts_own_answer_is_checked_as_any_other(lead, client, make_form):
    make_form(1)
    path = f"{QUEUE}{Item.objects.get().pk}/own/"

    def send(**body):
        return client.post(path, body, "application/json").json()

    assert send()["shown"]["fields"][0]["text"] == "Text 1"
    assert send(answer={"score": 9})["errors"]
    assert "2,000" in send(answer={"score": 2}, note="x" * 2001)["errors"][0]
    assert send(answer={"score": 2}, note="Sure")["redirect"]
    assert list(Ruling.objects.values_list("answer", "note", "actor")) == [
        ({"score": 2}, "Sure", lead.email)
    ]


@pytest.mark.method("commonsense")
def test_every_type_can_be_adjudicated(lead, client):
    client.post("/new/", {"title": "T", "recipe": "commonsense", "examples": ""})
    for key in ("answers", "groups", "matches"):
        client.post(
            f"/studies/t/stages/{key}/per-item/", {"per_item": 8 if key == "answers" else 3}
        )
    client.post("/studies/t/simulate/")
    do_jobs()
    for stage in Stage.objects.all():
        queue = f"/studies/t/stages/{stage.key}/final/"
        page = client.get(f"{queue}?next", follow=True)
        path, [first, second, *_] = page.request["PATH_INFO"], page.context["answers"]
        assert first["said"] != second["said"]
        assert client.post(f"{path}own/", {}, "application/json").json()["shown"]
        client.post(path, {"use": second["judgement"].pk})
        assert client.get(f"{queue}?decided").context["rows"][0]["said"] == second["said"]
