import logging
import traceback
from decimal import Decimal

import pytest

from manyvoices.errors import InputError
from projects.prolific.client import OutcomeUnknown, ProlificClient, ProlificRefusal
from projects.prolific.responses import normalise_status
from tests.support.prolific import Prolific


@pytest.fixture
def api(prolific):
    with ProlificClient(prolific.url, prolific.token) as client:
        yield client


@pytest.fixture
def study(prolific):
    return prolific.add_study()["id"]


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("projects.prolific.client.WAITS", (0.5, 1, 2, 4))
    monkeypatch.setattr("projects.prolific.client.time.sleep", (waited := []).append)
    return waited


@pytest.mark.parametrize("paging", ["pages", "links"])
@pytest.mark.parametrize("count", [0, 3, 6, 7])
def test_both_paging_styles_give_each_submission_once(prolific, api, study, paging, count):
    prolific.paging, prolific.page_size, prolific.overlap = paging, 3, 1
    people = [prolific.submit(study, f"p{n}")["participant"] for n in range(count)]
    prolific.submit(prolific.add_study()["id"], "elsewhere")
    assert [x.participant for x in api.submissions(study)] == people


def test_two_people_with_one_submission_id_are_both_kept(prolific, api, study):
    prolific.submit(study, "a", id="x"), prolific.submit(study, "b", id="x")
    assert [x.participant for x in api.submissions(study)] == ["a", "b"]


def test_the_token_follows_no_link_or_redirect_to_another_host(prolific, api, study):
    prolific.paging, prolific.page_size = "links", 1
    prolific.submit(study, "a"), prolific.submit(study, "b")
    with Prolific() as other:
        prolific.links_to = other.url
        with pytest.raises(InputError, match="another host"):
            api.submissions(study)
        prolific.fail("studies", 307, Location=f"{other.url}/api/v1/studies/")
        with pytest.raises(InputError, match="307"):
            api.study(study)
        assert other.requests == []


def test_a_list_that_breaks_off_is_an_error(prolific, api, study):
    prolific.page_size = 1
    prolific.submit(study, "a"), prolific.submit(study, "b")
    prolific.fail("page=2", 500)
    with pytest.raises(InputError, match="500"):
        api.submissions(study)


def test_names_and_spellings_are_made_one(prolific, api, study):
    row = prolific.submit(study, "a", "TIMED-OUT", "C1")
    [listed], single = api.submissions(study), api.submission(row["id"])
    for each in (listed, single):
        assert (each.participant, each.code, each.status) == ("a", "C1", "timed out")
    assert (
        normalise_status("AWAITING_REVIEW")
        == normalise_status("AWAITING REVIEW")
        == "awaiting review"
    )


def test_bonuses_go_out_in_major_units_and_come_back_in_minor(prolific, api, study):
    row = prolific.submit(study, "a")
    prepared = api.prepare_bonuses(study, {"a": Decimal("1.1")})
    assert (prepared.total, prolific.paid()) == (147, {})
    api.pay_bonuses(prepared.id)
    assert api.submission(row["id"]).bonus_payments == [110]


@pytest.mark.parametrize(
    ("header", "expected"),
    [({}, [0.5, 1, 2]), ({"Retry_After": "1"}, [1, 1, 2]), ({"Retry_After": "soon"}, [0.5, 1, 2])],
)
def test_429_is_waited_out(prolific, api, study, waits, header, expected):
    prolific.fail("studies", 429, times=3, **header)
    assert api.study(study).reward == 150
    assert waits == expected


@pytest.mark.parametrize(("header", "calls"), [({}, 5), ({"Retry_After": "3600"}, 1)])
def test_waiting_has_an_end(prolific, api, study, waits, header, calls):
    prolific.fail("studies", 429, times=9, **header)
    with pytest.raises(ProlificRefusal, match="busy"):
        api.study(study)
    assert len(prolific.requests) == calls


@pytest.mark.parametrize(
    ("how", "error"),
    [
        (429, ProlificRefusal),
        (502, OutcomeUnknown),
        ("drop", OutcomeUnknown),
        ("hang", OutcomeUnknown),
    ],
)
def test_paying_and_creating_are_never_repeated(prolific, impatient, api, how, error):
    prolific.fail("POST", how, times=2)
    with pytest.raises(error):
        api.pay_bonuses("p")
    with pytest.raises(error):
        api.create_study({})
    assert len(prolific.requests) == 2


@pytest.mark.parametrize("shape", ["nested", "flat"])
def test_errors_name_the_cause_and_never_the_token(prolific, api, study, shape, caplog):
    caplog.set_level(logging.DEBUG)
    prolific.errors = shape
    prolific.fail("studies", 400, detail={"reward": ["Too low."], "sent": prolific.token})
    with pytest.raises(
        ProlificRefusal, match=r"\(400\): Not done. reward: Too low; sent: \[token"
    ) as error:
        api.study(study)
    assert prolific.token not in "".join(traceback.format_exception(error.value)) + caplog.text


def test_a_wrong_token_an_odd_reply_and_an_odd_id_are_explained(prolific, api):
    with (
        ProlificClient(prolific.url, "wrong") as wrong,
        pytest.raises(ProlificRefusal, match="Enter a new one"),
    ):
        wrong.study("s")
    with pytest.raises(InputError, match="no usable reward"):
        api.study(prolific.add_study(reward=None)["id"])
    with pytest.raises(InputError, match="not one of Prolific's ids"):
        api.study("../users")
