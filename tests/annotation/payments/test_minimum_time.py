"""With no limit on tasks, a completion code that is worth pay takes a minimum of work."""

import pytest

from annotation.crowd import links
from annotation.erasure.erase_person import erase
from annotation.models import Reward
from annotation.stages import lifecycle
from tests.support.paid import give_slowly
from tests.support.studies import Person, annotator

STAGE = "/studies/study/stages/form/"
TOLD = "work for at least 5 min or until the tasks run out"
# A stage's keys, and the address's parameters, of each way in which a code comes to be worth pay.
PAID = {
    "prolific": ({"links": ["prolific"]}, {"PROLIFIC_PID": "a"}),
    "connect": ({"links": ["connect"]}, {"participantId": "a"}),
    "credit": ({"links": ["sona"], "reward": 0}, {"survey_code": "7"}),
    "other": ({"links": ["other"]}, {"id": "a"}),
    "open link with an id": ({}, {"PROLIFIC_PID": "a"}),
    "reward": ({"reward": 2, "currency": "GBP"}, {}),
    "return address": ({"return_url": "https://pool.example/end"}, {}),
    "own code": ({"completion_code": "C2ABCDEF"}, {}),
}


@pytest.fixture
def link(make_form):
    return make_form(30, links=["prolific"]).links.get(kind="platform")


@pytest.mark.parametrize("way", PAID)
def test_one_answer_and_stop_is_leaving_and_they_can_go_back_and_finish(make_form, way):
    keys, query = PAID[way]
    person = Person(make_form(30, **keys).links.last(), **query)
    assert TOLD in person.page.text
    person.give(score=1)
    early = person.post(stop=True)
    assert (early["outcome"], early["minutes_to_go"]) == ("left", 5)
    give_slowly(person, 4)
    assert person.post(stop=True)["minutes_to_go"] == 1
    assert not Reward.objects.exists()

    give_slowly(person, 1)
    end = person.post(stop=True)
    assert (end["outcome"], Reward.objects.count()) == ("done", 1)
    assert early["code"] not in ("", end["code"])


@pytest.mark.parametrize("invited", [False, True])
def test_a_volunteer_may_stop_at_any_time_beside_a_platforms_link(link, invited):
    Person(link, "paid").give(score=1)
    links.invite(link.stage, ["expert"])
    person = Person(link.stage.links.get(kind="personal" if invited else "own"))
    person.give(score=1)
    assert "work for at least" not in person.page.text + person.client.get(person.path).text
    assert person.post(stop=True)["completed"]


def test_the_minimum_is_half_of_the_time_that_they_were_told(make_form):
    person = Person(make_form(30, minutes=7), "a")
    give_slowly(person, 3)
    make_form(30, minutes=60)
    assert "at least 4 min" in person.client.get(person.path).text
    assert not person.post(stop=True)["completed"]
    give_slowly(person, 1)
    assert person.post(stop=True)["completed"]


def test_whoever_does_every_task_has_finished_however_quickly(make_form):
    link = make_form(3, minutes=60, links=["prolific"]).links.get(kind="platform")
    (person := Person(link, "a")).give(score=1)
    assert person.post(stop=True)["outcome"] == "left"
    met, end = person.rate()
    assert (len(met), end["code"]) == (2, link.options.outcomes["done"].code)


def test_skips_do_not_cost_the_code_of_somebody_who_worked_long_enough(link):
    give_slowly(person := Person(link, "a"), 5)
    for _ in range(2):
        person.post(lease=person.post()["lease"], skip=True)
    assert person.post(stop=True)["completed"]


@pytest.mark.parametrize("kind", ["own", "platform"])
def test_another_link_or_browser_neither_escapes_the_minimum_nor_restarts_it(link, kind):
    give_slowly(first := Person(link, "a", SESSION_ID="s1"), 3)
    other = Person(link.stage.links.get(kind=kind), "a", SESSION_ID="s2")
    assert TOLD in other.page.text
    assert other.post(stop=True)["minutes_to_go"] == first.post(stop=True)["minutes_to_go"] == 2
    give_slowly(other, 2)
    assert (other.post(stop=True)["completed"], Reward.objects.count()) == (True, 1)


def test_taking_the_id_out_of_the_open_links_address_does_not_escape_it(make_form):
    Person(stage := make_form(30), "a").post()
    (nameless := Person(stage)).give(score=1)
    assert TOLD in nameless.page.text
    assert nameless.post(stop=True)["code"] == stage.exit_code


@pytest.mark.parametrize("how", ["withdraws", "is erased", "meets a pause"])
def test_no_other_way_of_leaving_early_gives_the_code(link, how):
    (person := Person(link, "a")).give(score=1)
    if how == "withdraws":
        person.post(withdraw=True)
    elif how == "is erased":
        erase(annotator("a"), with_answers=False)
    else:
        lifecycle.change_state(link.stage, "paused")
        assert person.give(score=1)["outcome"] == "left"
    assert person.post(stop=True)["code"] == link.options.outcomes["left"].code


def test_the_lead_sees_the_rule_and_where_to_change_it(make_form, lead, client):
    def text(page):
        return " ".join(client.get(STAGE + page).text.split())

    make_form(3)
    assert "if they stop after any answer" in text("pay/")
    link = make_form(3, links=["prolific"]).links.get(kind="platform")
    for page in ("pay/", "links/", f"links/{link.pk}/"):
        assert "when they stop after 5 min of work" in text(page)
        assert f'{STAGE}terms/">Change the time' in text(page)
    make_form(3, per_annotator=2)
    assert "min of work" not in text("pay/")
    assert "work for at least" not in Person(link, "a").page.text
