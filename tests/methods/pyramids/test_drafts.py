from datetime import timedelta

import pytest

from annotation.models import Judgement, Lease
from tests.support.studies import Person, let_leases_lapse

DRAFT = {"units": [{"label": "Half done", "contributors": []}]}


@pytest.fixture
def stage(make_pyramids):
    return make_pyramids({"d": ["One fact.", "Another fact."]})


def places(stage):
    return stage.round.tasks.get().places


def test_a_draft_comes_back_in_another_browser_and_after_stopping(stage):
    task = (first := Person(stage, "a", SESSION_ID="s")).post()
    assert task["draft"] is None
    assert first.post(lease=task["lease"], draft=DRAFT) == {"state": "noted"}
    first.post(lease=task["lease"], draft=None)
    assert Person(stage, "a", SESSION_ID="s").post()["draft"] == DRAFT
    first.post(stop=True)
    assert (places(stage), Judgement.objects.count()) == (1, 0)
    assert first.post()["draft"] == DRAFT


def test_a_lease_lasts_while_its_holder_works(stage):
    lease = (person := Person(stage, "a")).post()["lease"]
    begun = Lease.objects.get().claimed - timedelta(hours=2)
    Lease.objects.update(claimed=begun)
    let_leases_lapse()
    person.post(lease=lease, draft=None)
    assert Person(stage, "b").post()["state"] == "wait"
    assert Lease.objects.get().claimed == begun


@pytest.mark.parametrize("taken", [False, True])
def test_a_lapsed_lease_takes_its_place_again_only_if_it_is_free(stage, taken):
    lease = (person := Person(stage, "a")).post()["lease"]
    let_leases_lapse()
    (other := Person(stage, "b")).post()
    if not taken:
        other.post(stop=True)
    for _ in range(2):
        person.post(lease=lease, draft=DRAFT)
    own = Lease.objects.get(pk=lease)
    assert (own.state, own.draft, places(stage)) == ("expired" if taken else "held", DRAFT, 0)


def test_a_draft_that_comes_after_the_answer_changes_nothing(stage):
    lease = (person := Person(stage, "a")).post()["lease"]
    person.post(lease=lease, draft=DRAFT)
    part = {"start": 0, "end": 3, "text": "One"}
    unit = {"label": "One", "contributors": [{"reference": 0, "parts": [part]}]}
    person.post(lease=lease, answer={"units": [unit]})
    person.post(lease=lease, draft=DRAFT)
    assert list(Lease.objects.values_list("state", "draft")) == [("answered", None)]


@pytest.mark.parametrize(
    "draft", ['{"a": NaN}', '{"a": "\\u0000"}', "[]", '{"a":' * 400 + "1" + "}" * 400]
)
def test_a_draft_that_cannot_be_kept_is_refused(stage, draft):
    lease = (person := Person(stage, "a")).post()["lease"]
    assert person.send(f'{{"lease": {lease}, "draft": {draft}}}'.encode()).status_code == 400
    assert Person(stage, "b").send({"lease": lease, "draft": DRAFT}).status_code == 404
    assert Lease.objects.get().draft is None


def test_a_short_task_cannot_be_held_for_ever(make_form):
    lease = (person := Person(make_form(), "a")).post()["lease"]
    assert person.send({"lease": lease, "draft": None}).status_code == 400
