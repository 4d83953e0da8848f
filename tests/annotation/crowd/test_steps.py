import pytest

from annotation.models import Consent, Lease, Remark
from tests.support.pages import edit, upload
from tests.support.studies import Person, annotator

ASKED = [
    {"key": "age", "kind": "number", "prompt": "Age?", "admit_from": 18},
    {"key": "hand", "kind": "choice", "prompt": "Hand?", "options": ["left", "right"]},
]


def person_page(name):
    return f"/studies/study/stages/form/people/{annotator(name).pk}/"


def test_the_steps_come_in_order_and_hold_no_place(make_form):
    person = Person(make_form(consent="Terms", warning="Rude", questionnaire=ASKED), "a")
    assert person.post(warning=True)["state"] == "consent"
    assert person.post(consent=True)["state"] == "warning"
    assert "admit_from" not in str(person.post(warning=True))
    assert person.send({"questionnaire": {"age": "x"}}).json()["errors"][1].startswith("hand: ")
    assert not Lease.objects.exists()
    assert person.post(questionnaire={"age": 30, "hand": None})["state"] == "task"
    assert annotator("a").attributes == {"age": "30", "hand": "(prefer not to say)"}


def test_a_new_consent_text_is_put_to_everybody_again(lead, client, make_form):
    stage = make_form(3, consent="First")
    task = (person := Person(stage, "a")).post(consent=True)
    edit(client, stage, lambda x: x.update(minutes=9))
    task = person.post(lease=task["lease"], answer={"score": 1})
    edit(client, stage, lambda x: x.update(consent="Second"))
    assert person.post(lease=task["lease"], answer={"score": 1})["text"] == "Second"
    assert person.post(consent=True, version=1)["state"] == "consent"
    assert person.post(consent=True, version=2)["state"] == "task"
    assert list(Consent.objects.values_list("terms__consent_version", flat=True)) == [1, 2]
    page = client.get("/studies/study/stages/form/versions/")
    assert [(text, n) for _, text, n in page.context["consents"]] == [
        ("<p>Second</p>\n", 1),
        ("<p>First</p>\n", 1),
    ]


@pytest.mark.parametrize("age", [17, None])
def test_somebody_screened_out_cannot_answer_anew_until_a_lead_lets_them_in(
    lead, client, make_form, age
):
    stage = make_form(questionnaire=ASKED)
    assert Person(stage, "a").post(questionnaire={"age": age, "hand": "left"})["code"]
    again = Person(stage, "a")
    assert again.post(questionnaire={"age": 40, "hand": "left"})["outcome"] == "screened_out"
    client.post(person_page("a"), {"readmit": ""})
    assert again.post()["state"] == "task"


def test_no_lead_can_consent_for_anybody(lead, client, make_form):
    person = Person(make_form(consent="Terms"), "a")
    assert person.post(consent=False)["outcome"] == "no_consent"
    assert "Let them in" not in client.get(person_page("a")).text
    client.post(person_page("a"), {"readmit": ""})
    assert person.post()["outcome"] == "no_consent"
    assert person.post(go_on=True)["state"] == "consent"


@pytest.mark.parametrize(("second", "outcome"), [(2, "done"), (3, "screened_out")])
def test_practice_explains_and_the_test_has_two_tries(lead, make_checked, second, outcome):
    stage = make_checked(1, {"practice": 1, "test": 2}, grants="rater")
    told = (person := Person(stage, "a")).give(score=1)
    assert (told["right"], told["expected"][0][1], told["text"]) == (False, ["2"], "Because.")
    met, retry = person.rate()
    assert (met, retry["state"], retry["right"]) == (["test 0", "test 1"], "retry", 0)
    person.post(go_on=True)
    assert person.rate(lambda _: second)[1]["outcome"] == outcome
    assert person.post(go_on=True)["outcome"] == outcome
    assert [x.qualifications for x in lead.pool.all()] == [["rater"]] * (second == 2)


def test_a_problem_and_a_comment_reach_the_lead_once(lead, client, make_form):
    person, path = Person(make_form(1), "a"), "/studies/study/stages/form/messages/"
    lease = person.post()["lease"]
    for body in [{"lease": lease, "problem": "=Blank"}, {"comment": "Thanks"}] * 2:
        assert person.post(**body) == {"state": "noted"}
    assert "2 new messages" in client.get("/studies/study/").text
    problem = Remark.objects.get(item__key="i1")
    assert "=Blank" in client.get(f"/studies/study/items/{problem.item_id}/").text
    client.post(path, {"remark": problem.pk})
    assert [x.dealt_with for x in client.get(path).context["page"]] == [False, True]
    assert ",i1,'=Blank,True" in client.get(f"{path}?csv").text


@pytest.mark.parametrize("keys", [{}, {"consent": "T", "count_typing": False}, {"consent": "T"}])
def test_typing_is_counted_only_where_the_consent_text_says_so(make_form, keys):
    person, counted = Person(make_form(**keys), "a"), keys == {"consent": "T"}
    assert ("paste" in person.post().get("html", "")) == counted
    lease, typing = person.post(consent=True)["lease"], {"typed": 3, "pasted": "x", "keys": "abc"}
    person.post(lease=lease, answer={"score": 1}, typing=typing)
    assert Lease.objects.get(pk=lease).typing == ({"typed": 3} if counted else None)


def test_typing_is_not_counted_before_a_new_consent_text_is_accepted(make_form):
    (person := Person(make_form(), "a")).post()
    make_form(consent="T")
    assert "counts_typing" not in person.post()
    person.give(score=1)
    assert person.post(consent=True)["counts_typing"]


def test_a_test_item_that_was_interrupted_is_asked_again(lead, client, make_checked):
    (person := Person(make_checked(1, {"test": 1}), "a")).post()
    table = upload("k.csv", "id,use,text,gold\np,practice,x,2\n")
    client.post("/studies/study/stages/form/known/", {"upload": table})
    assert person.give(score=2)["state"] == "feedback"
    assert person.post().get("phase") == "test"
