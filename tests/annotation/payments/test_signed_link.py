import pytest
from django.test import Client

from annotation.crowd.links import path_of
from annotation.models import Visit
from tests.support.paid import Participant
from tests.support.studies import Person

EXPIRED = {"exp": 1_000_000}


@pytest.fixture
def link(make_link, prolific):
    return make_link({"platform": "prolific", "signed": True, "workspace": prolific.workspace})


@pytest.fixture
def signed(link, prolific):
    def signed(name, **claims):
        url = f"http://testserver{path_of(link)}?PROLIFIC_PID={name}&SESSION_ID=s-{name}"
        return {"PROLIFIC_PID": name, "prolific_token": prolific.sign(url, **claims)}

    return signed


def visits():
    return list(
        Visit.objects.values_list(
            "enrolment__annotator__identity__outside_id", "session", "verified"
        )
    )


def test_the_person_is_who_the_signature_says(link, signed):
    page = Participant(link, "b", prolific_token=signed("a")["prolific_token"]).arrive().page
    assert (page.status_code, visits()) == (200, [("a", "s-a", True)])


def test_without_a_good_signature_a_newcomer_is_refused(link, signed):
    for query, cause in [({"PROLIFIC_PID": "a"}, "signature"), (signed("a", **EXPIRED), "expired")]:
        page = Client().get(path_of(link), query)
        assert (page.status_code, cause in page.text) == (400, True)
    assert visits() == []


def test_a_reload_after_the_signature_has_expired_gets_back_to_the_same_code(link, signed):
    person = Participant(link, "a", **signed("a"))
    task = person.post()
    for query in (signed("a", **EXPIRED), {}):
        assert person.client.get(person.path, query).status_code == 200
        assert person.post()["lease"] == task["lease"]
    person.finish()
    assert person.client.get(person.path, signed("a", **EXPIRED)).status_code == 200
    assert person.post()["code"] == link.options.outcomes["done"].code
    assert visits() == [("a", "s-a", True)]


def test_a_shared_browser_does_not_make_one_person_of_two(link, signed):
    person = Participant(link, "a", **signed("a")).arrive()
    assert person.client.get(person.path, signed("b", **EXPIRED)).status_code == 400
    assert person.client.get(person.path, signed("b")).status_code == 200
    person.arrive()
    assert sorted(x[0] for x in visits()) == ["a", "b"]


def test_an_id_alone_does_not_stand_for_somebody_who_came_signed(link, signed):
    Participant(link, "a", **signed("a")).arrive()
    assert Participant(link, "a").page.status_code == 400
    assert Person(link.stage, "a").page.status_code == 400

    link.settings["signed"] = False
    link.save()
    assert Participant(link, "a").page.status_code == 200


def test_a_signature_is_proof_in_another_browser_and_session(link, signed, prolific):
    Participant(link, "a", **signed("a")).give(answers=["tea"])
    token = prolific.sign(f"http://testserver{path_of(link)}?PROLIFIC_PID=a&SESSION_ID=other")
    reply = Participant(link, "a", prolific_token=token).post(back=True)
    assert reply["answer"] == {"answers": ["tea"]}
