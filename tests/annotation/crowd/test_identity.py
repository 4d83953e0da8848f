"""A platform's id is no secret, a computer may be shared, and a bot is nobody."""

import pytest
from django.test import Client

from annotation.erasure.erase_person import erase
from annotation.models import Judgement, Remark, Visit
from projects.models import Annotator, Identity
from tests.support.paid import log
from tests.support.studies import Person, annotator, statuses

PEOPLE = "/studies/study/stages/form/people/"


def flags(client):
    rows = client.get(PEOPLE).context["rows"]
    return [[flag.name for flag in profile.flags] for profile, _ in rows]


@pytest.fixture
def begun(make_form):
    """A stage of four tasks, and somebody who has answered two under the session `a`."""
    stage = make_form(4, per_item=2, per_annotator=4, links=["prolific"])
    worker = Person(link := stage.links.get(kind="platform"), "x", SESSION_ID="a")
    worker.give(score=1)
    worker.last_lease = worker.post()["lease"]
    worker.give(score=2)
    return link, worker


@pytest.mark.parametrize("query", [{"SESSION_ID": "b"}, {}])
def test_an_id_alone_cannot_read_revise_or_remove_earlier_answers(begun, lead, client, query):
    link, worker = begun
    stranger = Person(link, "x", **query)
    assert stranger.post()["state"] == "task"
    assert stranger.send({"back": True}).status_code == 409
    # The right guess is refused like a wrong one.
    for score in (2, 3):
        body = {"lease": worker.last_lease, "answer": {"score": score}, "revise": True}
        assert stranger.send(body).status_code == 409
    end = stranger.post(withdraw=True, remove_answers=True)
    assert (end["reason"], end["completed"]) == ("withdrawal_requested", False)

    assert statuses() == ["counted"] * 2
    assert worker.post(back=True)["answer"] == {"score": 2}
    assert worker.rate()[1]["completed"]
    assert flags(client) == [["Another browser"]]
    assert "Another browser came with the id" in log()
    assert "have their answers removed" in Remark.objects.get().text


def test_a_browser_reads_only_its_own_answers_and_the_first_keeps_its_say(begun):
    link, worker = begun
    (other := Person(link, "x", SESSION_ID="b")).give(score=3)
    assert other.post(back=True)["answer"] == {"score": 3}
    assert worker.post(back=True)["answer"] == {"score": 2}
    assert other.post(withdraw=True)["reason"] == "withdrawal_requested"
    assert worker.post(withdraw=True, remove_answers=True)["reason"] == "withdrawn"
    assert statuses() == ["excluded"] * 3


@pytest.mark.parametrize("query", [{"SESSION_ID": "b"}, {}])
@pytest.mark.parametrize("body", [{}, {"stop": True}, {"go_on": True}, {"withdraw": True}])
def test_an_id_alone_does_not_get_the_code_that_another_browser_earned(begun, query, body):
    link, worker = begun
    code = worker.rate()[1]["code"]
    reply = Person(link, "x", **query).send(body)
    assert (code in reply.text, reply.json()["completed"]) == (False, False)
    assert worker.post()["code"] == code


def test_the_same_session_is_proof_on_another_phone(begun, lead, client):
    link, _ = begun
    phone = Person(link, "x", SESSION_ID="a")
    assert phone.post(back=True)["answer"] == {"score": 2}
    assert phone.rate()[1]["completed"]
    assert Person(link, "x", SESSION_ID="a").post()["completed"]
    assert flags(client) == [[]]
    assert phone.post(withdraw=True)["reason"] == "withdrawn"


def test_somebody_who_changes_phones_without_proof_finishes_and_is_paid_once(begun, lead, client):
    link, worker = begun
    assert Person(link, "x", SESSION_ID="b").rate()[1]["completed"]
    assert worker.post()["completed"]
    sheets = client.get("/studies/study/stages/form/pay/").context["sheets"]
    assert [sheet.approvals for sheet in sheets] == ["x"]


def test_an_invitation_is_proof(make_form, lead, client):
    stage = make_form(2)
    client.post("/studies/study/stages/form/links/", {"names": "the slow reviewer"})
    link = stage.links.get(kind="personal")
    Person(link).give(score=3)
    assert Person(link).post(back=True)["answer"] == {"score": 3}


def test_a_draft_is_neither_shown_to_an_unproven_browser_nor_replaced_by_it(make_pyramids):
    stage = make_pyramids({"d": ["It rained.", "Rain fell."]})
    worker = Person(stage, "x", SESSION_ID="a")
    lease = worker.post()["lease"]
    worker.post(lease=lease, draft={"units": ["mine"]})
    stranger = Person(stage, "x", SESSION_ID="b")
    assert stranger.post()["draft"] is None
    assert stranger.send({"lease": lease, "draft": {"units": []}}).status_code == 409
    assert Person(stage, "x", SESSION_ID="a").post()["draft"] == {"units": ["mine"]}


@pytest.mark.parametrize("with_answers", [False, True])
def test_an_erased_worker_is_recognised_and_their_id_is_not_stored_again(begun, with_answers):
    link, worker = begun
    erase(annotator("x"), with_answers)
    count = Judgement.objects.count()
    worker.client.get(worker.path, {"PROLIFIC_PID": "x", "SESSION_ID": "a"})
    others = [Person(link, "x", SESSION_ID="b"), Person(link.stage, "X")]
    assert {each.post()["reason"] for each in (worker, *others)} == {"withdrawn"}
    assert (Identity.objects.count(), Annotator.objects.count()) == (0, 1)
    assert set(Visit.objects.values_list("session", "browser")) == {("", "")}
    assert Judgement.objects.count() == count


def test_previews_and_bots_are_nobody(make_form):
    stage = make_form(2)
    Person(stage), Person(stage, "previewed"), Client().head(f"/join/{stage.token}/")
    crawler = Person(stage)
    crawler.client.defaults["HTTP_USER_AGENT"] = "Examplebot/2.1 (+http://bot.example/about)"
    assert crawler.send({}).status_code == 403
    assert (Annotator.objects.count(), Identity.objects.count()) == (0, 0)


def test_the_next_person_at_a_computer_starts_afresh_and_is_flagged(make_form, lead, client):
    person = Person(make_form(2, per_item=2))
    person.rate()
    token = {"csrfmiddlewaretoken": person.client.cookies["csrftoken"].value}
    person.client.post(person.path, token, follow=True)
    assert person.send({"back": True}).status_code == 409
    assert len(person.rate()[0]) == 2
    assert flags(client) == [["Same person?"]] * 2


def test_the_same_browser_is_the_same_person_after_the_open_link_is_replaced(
    make_form, lead, client
):
    (person := Person(stage := make_form(2, per_item=2))).rate()
    client.post(f"/studies/study/stages/form/links/{stage.own_link_id}/", {"do": "revoke"})
    stage.refresh_from_db()
    person.path = f"/join/{stage.token}/"
    person.client.get(person.path)
    assert person.post()["completed"]
    assert Annotator.objects.count() == 1


def from_address(stage, address, **headers):
    person = Person(stage)
    person.client.defaults |= {"REMOTE_ADDR": address, **headers}
    return person


def test_people_who_follow_each_other_from_one_address_are_flagged(make_form, lead, client):
    stage = make_form(2, per_item=9)
    for address in ("192.0.2.1", "192.0.2.1", "192.0.2.2"):
        from_address(stage, address).rate()
    assert flags(client) == [["Same person?"], ["Same person?"], []]
    assert "192.0.2" not in str(list(Visit.objects.values()))


def test_a_class_or_an_undeclared_proxy_raises_no_flag(make_form, lead, client):
    stage = make_form(2, per_item=9)
    pupils = [from_address(stage, "192.0.2.1") for _ in range(3)]
    for pupil in pupils * 2:
        pupil.give(score=1)
    for _ in range(2):
        from_address(stage, "192.0.2.9", HTTP_X_FORWARDED_FOR="192.0.2.7").rate()
    assert flags(client) == [[]] * 5
