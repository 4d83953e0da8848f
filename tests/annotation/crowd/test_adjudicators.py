import re

import pytest
from django.test import Client

from annotation.erasure.delete_study import set_archived
from annotation.models import Judgement
from annotation.stages.final_answers import final_answers
from projects.jobs.queue import enqueue
from projects.models import Membership
from projects.studies import create_study
from tests.support.pages import colleague, picture
from tests.support.studies import Person

TEAM, QUEUE = "/studies/study/team/", "/studies/study/stages/form/final/"


@pytest.fixture
def stage(lead, make_form, write):
    write("made-by-b.png", picture())
    table = "id,image,system\ni1,made-by-b.png,private-value\n"
    stage = make_form(table, show=["image"], instructions="Rate the colour.", links=["prolific"])
    for who, score in (("worker-one", 1), ("worker-two", 3)):
        Person(stage, who).give(score=score)
    return stage


def test_an_invited_expert_lands_on_the_queue_and_decides_blind(stage, client):
    link = client.post(TEAM, {"role": "adjudicator"}).context["link"]
    account = {"email": "expert@lab.example", "password": "a long password"}
    landed = (expert := Client()).post(link, account, follow=True)
    assert (landed.request["PATH_INFO"], "1 contested item" in landed.text) == (QUEUE, True)
    assert not Membership.objects.get(lead__email=account["email"]).is_editor
    assert "<progress" not in expert.get("/").text

    page = expert.get(f"{QUEUE}?next", follow=True)
    path = page.request["PATH_INFO"]
    assert "Rate the colour." in page.text
    assert expert.get(re.search('src="([^"]*/media/.*?)"', page.text)[1]).status_code == 200
    pseudonyms = stage.study.annotators.values_list("pseudonym", flat=True)
    for hidden in ("worker-one", "made-by-b", "private-value", *pseudonyms):
        assert hidden not in page.text + landed.text

    expert.post(path, {"use": Judgement.objects.earliest("pk").pk})
    [ruling] = final_answers(stage).values()
    assert (ruling.answer, ruling.actor) == ({"score": 1}, account["email"])
    expert.post(f"{path}own/", {"answer": {"score": 2}}, "application/json")
    assert [x.answer for x in final_answers(stage).values()] == [{"score": 2}]
    expert.post(path, {"take_back": ""})
    assert final_answers(stage) == {}

    set_archived(stage.study, True)
    assert expert.post(path, {"use": Judgement.objects.earliest("pk").pk}).status_code == 403
    assert "Use this answer" not in expert.get(path).text


def test_an_editor_can_be_made_an_adjudicator_who_can_leave_but_not_go_back(stage, client):
    expert = colleague(stage.study, "editor")
    own = f"{TEAM}{Membership.objects.get(role='editor').pk}/"
    client.post(own, {"role": "adjudicator"})
    assert expert.post(own, {"role": "editor"}).status_code == 403
    assert expert.get("/api/v1/studies/").json()["results"][0]["role"] == "adjudicator"
    assert expert.post(own, {"remove": ""}).url == "/"
    assert expert.get(QUEUE).status_code == 404


def test_an_adjudicator_can_follow_the_job_that_fills_the_queue(stage):
    job = enqueue(stage.study, "contested", "Finding them", stage=stage.key)
    reply = colleague(stage.study, "adjudicator").get(f"/studies/study/jobs/{job.pk}/")
    assert reply.json()["state"] == "queued"


def test_a_study_with_no_stage_says_that_there_is_nothing_to_decide(db):
    expert = colleague(create_study("study", "Study"), "adjudicator")
    assert "nothing to adjudicate yet" in expert.get("/studies/study/").text


def test_an_adjudicator_can_sort_a_board_on_which_an_address_is_masked(make_stage, run):
    first = make_stage(then=[{"key": "groups", "type": "cluster", "pregroup": False}])
    for name, text in (("a", "kim@post.example"), ("b", "tea")):
        Person(first, name).finish(text)
    run("advance", "study", "groups")
    item = (stage := first.followers.get()).items.earliest("pk")
    expert = colleague(stage.study, "adjudicator")
    path = f"/studies/study/stages/groups/final/{item.pk}/own/"

    shown = [
        x["text"] for x in expert.post(path, {}, "application/json").json()["shown"]["answers"]
    ]
    assert "kim@post.example" not in shown
    reply = expert.post(path, {"answer": {"clusters": [{"answers": shown}]}}, "application/json")
    assert reply.status_code == 200
    [cluster] = final_answers(stage)[item.pk].answer["clusters"]
    assert sorted(cluster["answers"]) == ["kim@post.example", "tea"]
