"""Each reward is paid through one submission on Prolific, and each bonus in its own currency."""

import pytest

from annotation.crowd import rewards
from annotation.models import Bonus, Payment
from annotation.payments.prolific.reconciliation import reconcile
from annotation.stages.terms_changes import set_terms
from projects.prolific.client import ProlificClient
from tests.support.paid import PAY, Participant, click, give, said, work
from tests.support.prolific_page import DRAFT, Desk

ELSEWHERE = "Did the work under another submission."


def doubts(desk):
    with ProlificClient(desk.prolific.url, desk.prolific.token) as client:
        return [match.doubt for match in reconcile(desk.link, client).matches]


def change_terms(desk, **values):
    (stage := desk.link.stage).refresh_from_db()
    set_terms(stage, stage.terms.model_validate(stage.terms.model_dump() | values))


@pytest.mark.parametrize("session", ["", "mistyped", "not an id!", "somebody else's"])
def test_a_wrong_session_does_not_cost_somebody_their_one_submission(live, session):
    other, own = live.submit("other", "RETURNED", works=False), live.submit("a", works=False)
    work(live.link, "a", session=other["id"] if session == "somebody else's" else session)
    live.confirm(live.click(do="approve"))
    assert (other["status"], own["status"], doubts(live)) == ("RETURNED", "APPROVED", ["", ""])


def test_the_submission_that_was_worked_under_is_preferred(live):
    live.submit("a", works=False), live.submit("a")
    assert doubts(live) == [ELSEWHERE, ""]


def test_one_reward_with_a_wrong_session_approves_one_of_several(live, prolific):
    live.submit("a", "TIMED-OUT", works=False)
    live.submit("a", works=False), live.submit("a", works=False)
    work(live.link, "a", session="mistyped")
    live.confirm(live.click(do="approve"))
    assert "No submission is ready" in said(live.click(do="approve"))
    assert [x["status"] for x in prolific.submissions] == [
        "TIMED-OUT",
        "APPROVED",
        "AWAITING REVIEW",
    ]


def test_a_reward_that_was_paid_on_prolifics_site_meanwhile_is_not_paid_again(live, prolific):
    live.submit("a")
    other = live.submit("a", works=False)
    page = live.click(do="approve")
    other["status"] = "APPROVED"
    assert "Something has changed" in said(live.confirm(page))
    assert (doubts(live), prolific.calls("bulk-approve")) == ([ELSEWHERE, ""], 0)


@pytest.mark.parametrize("session", ["right", "mistyped", "unreadable"])
def test_work_for_an_earlier_study_of_the_link_is_not_paid_again(live, prolific, session):
    first = live.submit("a", works=False)
    named = "mistyped" if session == "mistyped" else first["id"]
    Participant(live.link, "a", named, STUDY_ID=prolific.study["id"]).finish()
    live.confirm(live.click(do="approve"))
    live.click(disconnect=""), live.click(**DRAFT), live.confirm(live.click(do="publish"))
    if session == "mistyped":
        prolific.wait(1)
    elif session == "unreadable":
        prolific.fail(f"submissions/{first['id']}/", 403)
    live.submit("a", works=False)
    assert (first["status"], doubts(live)) == ("APPROVED", [ELSEWHERE])


def test_somebody_who_was_invited_back_is_approved_once_for_each_reward(
    make_link, client, prolific
):
    desk = Desk(client, make_link(per_annotator=1), prolific)
    desk.click(**DRAFT), desk.confirm(desk.click(do="publish"))
    desk.submit("a")
    rewards.invite_back(desk.link.stage)
    desk.submit("a"), desk.submit("a", works=False)
    assert doubts(desk) == ["", "", ELSEWHERE]
    assert "Approve and pay £3.00" in desk.click(do="approve").text


def test_approving_says_who_was_promised_more_than_prolific_pays(live):
    live.submit("before")
    change_terms(live, reward="2.00")
    live.submit("after")
    assert "the first page promised 1 person more" in said(live.click(do="approve"))


def test_a_bonus_is_sent_only_in_the_currency_that_it_was_granted_in(live, client, prolific):
    live.submit("a"), live.submit("b")
    give(client, who="a,1")
    change_terms(live, currency="USD")
    give(client, who="a,5\nb,7")
    change_terms(live, currency="GBP")
    assert live.get().context["owed"] == 1
    page = live.click(do="bonuses")
    assert "leaves out bonuses in another currency for 2 people" in said(page)
    live.confirm(page)
    assert prolific.paid() == {"a": 100}
    assert [x.currency for x in Bonus.objects.filter(payment=None)] == ["USD", "USD"]


def test_bonuses_are_marked_as_paid_in_their_own_currency(desk, client):
    work(desk.link, "a"), give(client, "1")
    change_terms(desk, currency="USD")
    give(client, who="a,2")
    pounds, dollars = Bonus.objects.all()
    assert "several currencies" in said(click(client, PAY, mark_paid=f"{pounds.pk} {dollars.pk}"))
    click(client, PAY, mark_paid=pounds.pk)
    assert list(Payment.objects.values_list("amount", "currency")) == [(1, "GBP")]
