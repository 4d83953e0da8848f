from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Link, Visit
from tests.support.pages import HOSTILE, colleague
from tests.support.studies import Person, annotator

LINKS = "/studies/study/stages/form/links/"


def add(client, platform):
    page = client.post(LINKS, {"platform": platform}, follow=True)
    return page.context["link"], page


def save(client, link, **changes):
    form = client.get(path := f"{LINKS}{link.pk}/").context["form"]
    values = {x.name: x.value() for x in form if x.value()} | {"do": "save"}
    return client.post(path, values | {x.replace("__", "-"): y for x, y in changes.items()})


def test_a_prolific_link_has_placeholders_and_six_codes_that_lead_back(lead, client, make_form):
    make_form(1)
    link, page = add(client, "prolific")
    assert page.context["address"].endswith("&SESSION_ID={{%SESSION_ID%}}")
    assert len({x.code for x in link.options.outcomes.values()}) == 6
    assert save(client, link, done__code="A&B").status_code == 302
    _, end = Person(link, "ann").rate()
    assert (end["code"], end["return_url"].partition("?")[2]) == ("A&B", "cc=A%26B")


def test_sonas_address_gets_the_persons_code_and_stays_off_earlier_pages(lead, client, make_form):
    make_form(1)
    link, page = add(client, "sona")
    assert "will not grant credit" in page.text
    credit = "https://uni.example/webstudy_credit.aspx?credit_token=hush&survey_code="
    save(client, link, done__url=f"{credit}XXXX")
    person = Person(link, survey_code="417")
    assert "hush" not in person.page.text + str(person.post())
    assert person.rate()[1]["return_url"] == f"{credit}417"
    assert "hush" not in str(Person(link, survey_code="418").post(stop=True))


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"done__code": "X", "full__code": "X"}, "full-code", "Two outcomes"),
        ({"done__url": "javascript:alert(1)"}, "done-url", "must start with https"),
        ({"id_parameter": "STUDY_ID"}, "id_parameter", "same name"),
        ({"id_parameter": "a b"}, "id_parameter", "letters"),
        ({"signed": "on"}, "__all__", "operator has not allowed"),
    ],
)
def test_faulty_settings_are_marked_and_not_saved(lead, client, make_form, changes, field, cause):
    make_form(1)
    link, _ = add(client, "prolific")
    assert cause in save(client, link, **changes).context["form"].errors[field][0]
    assert Link.objects.get(pk=link.pk).settings == link.settings


def test_a_new_link_takes_the_key_that_the_lead_gives_it(lead, client, make_form):
    stage = make_form(1)
    for key, said in (
        ("wave-2", "(wave-2)"),
        ("wave-2", "had, the key"),
        ("a b", "cannot be a key"),
    ):
        assert said in client.post(LINKS, {"platform": "sona", "key": key}, follow=True).text
    assert [x.key for x in stage.links.filter(kind="platform")] == ["wave-2"]


def test_one_session_id_given_to_two_people_keeps_them_apart(make_form):
    link = make_form(1, per_item=2, links=["prolific"]).links.get(kind="platform")
    for name in ("a", "b", "a"):
        Person(link, name, STUDY_ID="s", SESSION_ID="X").rate()
    visits = Visit.objects.values_list("enrolment__annotator__identity__outside_id", "session")
    assert sorted(set(visits)) == [("a", "X"), ("b", "X")]
    assert [annotator(x).judgements.count() for x in "ab"] == [1, 1]


def test_a_replaced_link_admits_nobody_new_and_strands_nobody(lead, client, make_form):
    stage = make_form(3, per_item=3)
    first, old = Person(stage, "a"), stage.own_link
    task = first.post()
    for _ in range(2):
        client.post(f"{LINKS}{old.pk}/", {"do": "revoke"})
    assert stage.links.count() == 2
    assert Person(old, "b").page.status_code == 410
    end = first.post(lease=task["lease"], answer={"score": 1})
    assert (end["reason"], end["code"]) == ("revoked", stage.completion_code)
    stage.refresh_from_db()
    assert Person(stage, "b").post()["state"] == "task"


def test_a_link_expires_and_can_then_be_replaced(lead, client, make_form):
    link = (stage := make_form(1)).own_link
    path, today = f"{LINKS}{link.pk}/", timezone.now().date()
    late = client.post(path, {"do": "expire", "expires": today - timedelta(1)}, follow=True)
    assert "a day to come" in late.text
    client.post(path, {"do": "expire", "expires": today})
    assert Person(link, "a").page.status_code == 200
    stage.links.update(expires=Link.objects.get().expires - timedelta(1))
    assert Person(link, "b").page.status_code == 410
    assert link.token not in client.get("/studies/study/").text
    client.post(path, {"do": "replace"})
    stage.refresh_from_db()
    assert Person(stage, "b").page.status_code == 200


def test_an_invitation_is_one_person_on_any_device(lead, client, make_form):
    stage = make_form(2)
    for _ in range(2):
        client.post(LINKS, {"names": f"=Expert 1\r\n\n {HOSTILE} \n=Expert 1"})
    first, _ = stage.links.filter(kind="personal")
    Person(first).give(score=1)
    assert Person(first, "somebody else").post()["progress"]["answered"] == 1
    assert f"'=Expert 1,http://testserver/join/{first.token}/" in client.get(f"{LINKS}?csv").text
    client.post(f"{LINKS}{first.pk}/", {"do": "replace"})
    assert Person(stage.links.last()).post()["progress"]["answered"] == 1
    assert "longer than 200" in client.post(LINKS, {"names": "x" * 201}).text


def test_a_viewer_sees_no_outside_id(lead, client, make_form):
    stage = make_form(1, links=["prolific"])
    client.post(LINKS, {"names": "Outside name"})
    Person(stage.links.get(kind="platform"), "outside-id", SESSION_ID="outside-session").post()
    Person(stage.links.get(kind="personal")).post()
    viewer, people = colleague(stage.study), "/studies/study/stages/form/people/"
    paths = [f"{people}{x.pk}/" for x in stage.study.annotators.all()]
    assert all("outside" in client.get(x).text.lower() for x in paths)
    for path in (*paths, people, f"{people}?csv", "/studies/study/log/"):
        assert "outside" not in viewer.get(path).text.lower()
    assert not viewer.get(f"{people}?q=outside").context["rows"]
