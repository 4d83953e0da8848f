import csv
import io
from decimal import Decimal

import pytest

from annotation.crowd import exclusions, links
from annotation.erasure.erase_person import erase
from annotation.lead_actions import open_stage
from annotation.models import Bonus, Payment
from annotation.stages import lifecycle
from tests.support.pages import HOSTILE, colleague
from tests.support.paid import PAY, Participant, click, enrolment, give, log, said, work
from tests.support.studies import Person


def outcomes(client):
    return {x.outside_id: x.outcome for x in client.get(PAY).context["page"]}


def sheet(client):
    return client.get(PAY).context["sheets"][0]


def test_the_rate_is_the_reward_at_the_median_time(link, client):
    for name, minutes in {"a": 6, "b": 12, "c": 25}.items():
        work(link, name, minutes)
    Participant(link, "unfinished").give(answers=["tea"])
    page = client.get(PAY)
    rates = page.context["rates"]
    assert (rates.clock, rates.hourly, rates.missed) == ("12 min", Decimal("7.50"), None)
    assert "£4.50 in all" in page.text
    assert [(x.pay, x.cost) for x in page.context["targets"]] == [
        (Decimal("1.20"), 0),
        (Decimal("1.80"), Decimal("0.90")),
    ]


def test_a_long_break_counts_only_as_long_as_a_place_is_held(make_link, client):
    work(make_link(lease_minutes=20), "a", minutes=3000)
    assert client.get(PAY).context["rates"].clock == "40 min"


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"reward": "0.99"}, "minimum of £6.00 an hour.</b> A reward of £1.00 would"),
        ({"reward": "1.33", "currency": "USD"}, "minimum of $8.00 an hour.</b> A reward of $1.34"),
        ({"reward": 1, "currency": "USD", "link": "connect"}, "minimum of $7.50"),
        ({"currency": "EUR"}, "Prolific names no minimum in EUR"),
        ({"reward": None, "currency": ""}, "A rate needs the stage's pay"),
        ({"minutes": None}, "A rate needs the stage's pay"),
    ],
)
def test_before_anybody_comes_the_estimate_is_checked(make_link, client, keys, warning):
    make_link(**keys)
    assert warning in client.get(PAY).text


def test_a_top_up_reaches_the_minimum_once_and_leaves_other_bonuses_whole(link, client):
    work(link, "a", 20), work(link, "b", 20)
    give(client, who="a,5")
    assert "Topping up 2 people to £2.00 would reach it, for £1.00" in client.get(PAY).text
    click(client, PAY, top_up="2.00")
    assert "The reward is under" not in click(client, PAY, top_up="2.00").text
    assert sheet(client).bonuses == "a,5.50\nb,0.50"

    work(link, "late", 20)
    assert "Topping up 1 person to £2.00" in client.get(PAY).text
    own = client.get(PAY, {"rate": "£15,50"}).context["targets"][-1]
    assert (own.pay, own.cost) == (Decimal("5.17"), Decimal("10.01"))
    assert "'lots' is not an amount" in said(client.get(PAY, {"rate": "lots"}))


def test_whoever_did_the_work_is_paid_and_the_others_are_shown_apart(make_link, client):
    options = ["yes", {"key": "no", "label": "no", "screens_out": True}]
    question = {"key": "adult", "prompt": "Adult?", "kind": "choice", "options": options}
    link = make_link(consent="Do you agree?", questionnaire=[question], per_annotator=2)
    people = {x: Participant(link, x) for x in ("kept", "excluded", "gone", "left", "young", "no")}
    for name, person in people.items():
        person.post(consent=name != "no")
        person.post(questionnaire={"adult": "no" if name == "young" else "yes"})
    for name in ("kept", "excluded", "gone"):
        people[name].finish()
    people["left"].give(answers=["tea"])
    people["left"].post(stop=True)
    exclusions.exclude_annotators([enrolment("excluded").annotator], "Nonsense")
    people["gone"].post(withdraw=True, remove_answers=True)

    assert outcomes(client) == {
        **dict.fromkeys(("kept", "excluded", "gone"), "Completed"),
        **{"left": "Left early", "young": "Screened out", "no": "Did not consent"},
    }
    assert sheet(client).approvals == "kept,excluded,gone"
    assert "3 did not complete" in client.get(PAY).text


def test_somebody_who_took_their_code_while_waiting_has_completed(make_link, client):
    link = make_link(per_item=1)
    Participant(link, "slow").post()
    reply = Participant(link, "quick").give(answers=["tea"])
    assert (reply["state"], reply["completed"]) == ("wait", True)
    assert outcomes(client) == {"quick": "Completed", "slow": "Not finished"}


def test_bonuses_are_listed_until_they_are_marked_as_paid(link, client):
    work(link, "a"), work(link, "b"), Participant(link, "c").arrive()
    give(client, "0.25")
    give(client, "1", f" {enrolment('a').annotator.pseudonym}\r\n\nC\t£0,10")
    shown = sheet(client)
    assert shown.bonuses == "a,1.25\nb,0.25\nc,0.10"

    give(client, who="b, 2")  # After the list was copied.
    click(client, PAY, mark_paid=shown.bonus_ids)
    assert "no longer due" in said(click(client, PAY, mark_paid=shown.bonus_ids))
    assert sheet(client).bonuses == "b,2.00"
    assert "bonuses for 3 people, paid elsewhere, £1.60" in log()

    click(client, PAY, take_back=Bonus.objects.last().batch)
    click(client, PAY, take_back=Bonus.objects.first().batch)
    assert (sheet(client).bonuses, Bonus.objects.count()) == ("", 4)
    click(client, PAY, not_paid=Payment.objects.get().pk)
    assert sheet(client).bonuses == shown.bonuses


def test_a_bonus_form_sent_twice_adds_one_bonus_unless_it_was_changed(link, client):
    work(link, "a")
    for amount in ("1", "1", "0.50"):
        click(client, PAY, amount=amount, reason="Thanks", batch="same")
    assert sheet(client).bonuses == "a,1.50"


@pytest.mark.parametrize(
    ("amount", "who", "cause"),
    [
        ("", "", "Enter an amount"),
        *((x, "", "is not an amount of GBP") for x in ("1,500", "0", "-1", "$2", "1e3", "NaN")),
        ("1", "a\nnobody", "Line 2: nobody who came to this stage is called"),
        ("1", "a\na,2", "is named twice"),
        ("", "a", "has no amount"),
    ],
)
def test_a_faulty_bonus_is_refused_whole(link, client, amount, who, cause):
    work(link, "a")
    assert cause in give(client, amount, who).text
    assert not Bonus.objects.exists()


def test_each_platform_has_its_list_and_odd_ids_are_on_none(link, client):
    work(link, "a"), work(link, "b,99"), work(link, "=1+1")
    Person(link.stage, None).finish()
    Person(link.stage, "direct").finish()
    connect = links.set_platform(link.stage, link.options.model_validate("connect"))
    Participant(connect, "", participantId="C1").finish()
    give(client, "1")
    sheets = client.get(PAY).context["sheets"]
    assert {x.title: x.bonuses for x in sheets if x.platform} == {
        "Prolific": "a,1.00",
        "Prolific, through the open link": "direct,1.00",
        "CloudResearch Connect": "C1,1.00",
    }
    assert sheets[-1].amount == 3

    rows = list(csv.DictReader(io.StringIO(client.get(f"{PAY}?csv").text)))
    assert [x["id"] for x in rows] == ["a", "b,99", "'=1+1", "", "direct", "C1"]
    assert [rows[0][x] for x in ("minutes", "reward", "bonuses_due")] == ["10.0", "1.50", "1.00"]


def test_a_viewer_sees_the_figures_but_no_id_link_or_reason(link, client):
    work(link, "outside-id")
    assert "<img src=x" not in give(client, "1", reason=f"outside-id {HOSTILE}").text
    viewer = colleague(link.stage.study)
    text = viewer.get(PAY).text
    assert enrolment("outside-id").annotator.pseudonym in text
    assert "£9.00" in text
    assert not any(x in text + log() for x in ("outside-id", link.token, "/prolific/"))
    refused = viewer.get(f"{PAY}?csv"), viewer.post(PAY, {"top_up": "9"})
    assert {x.status_code for x in refused} == {403}


@pytest.mark.parametrize("with_answers", [False, True])
def test_erasure_keeps_what_was_paid_and_drops_the_rest(link, client, with_answers):
    work(link, "outside-id")
    give(client, "1", reason="For outside-id")
    click(client, PAY, mark_paid=sheet(client).bonus_ids)
    give(client, "2")
    erase(enrolment("outside-id").annotator, with_answers)
    assert list(Bonus.objects.values_list("amount", "reason")) == [(1, "")]
    assert "Erasure dropped unpaid bonuses of £2.00" in log()
    assert "outside-id" not in client.get(PAY).text + client.get(f"{PAY}?csv").text
    assert "nobody to give it to" in give(client, "1").text


def test_the_page_takes_as_many_queries_for_many_as_for_one(
    link, client, django_assert_max_num_queries
):
    for number in range(12):
        work(link, f"p{number}")
    give(client, "1")
    with django_assert_max_num_queries(25):
        client.get(PAY)


def test_a_code_given_while_waiting_is_kept(make_link, client):
    link = make_link(per_item=1, per_annotator=2)
    Participant(link, "slow").post()
    (quick := Participant(link, "quick")).post(stop=True)
    assert quick.give(answers=["tea"])["completed"]
    assert outcomes(client)["quick"] == "Completed"
    assert quick.post(withdraw=True)["completed"]
    assert Participant(link, "late").post()["outcome"] == "full"


def test_going_away_at_a_pause_or_a_new_consent_text_is_not_completing(make_link, client):
    link = make_link(per_annotator=2)
    paused, asked = Participant(link, "paused"), Participant(link, "asked")
    tasks = paused.post(), asked.post()
    lifecycle.change_state(link.stage, "paused")
    assert not paused.answer(tasks[0])["completed"]
    make_link(per_annotator=2, consent="New terms")
    assert asked.answer(tasks[1])["state"] == "consent"
    assert outcomes(client) == {"paused": "Not finished", "asked": "Not finished"}


def test_the_end_of_a_pilot_does_not_complete_somebody_who_failed_checks(
    lead, client, make_form, write
):
    write("k.csv", "id,use,text,gold\nk,attention,Choose 2,2\n")
    stage = make_form(3, opened=False, known="k.csv", attention_rate=1, stop_after_failed=1)
    open_stage.start_pilot(stage, 3, 1)
    assert (person := Person(stage, "a")).rate()[1]["outcome"] == "failed_checks"
    open_stage.open_to_all(stage)
    assert not client.get("/studies/study/stages/form/pay/").context["rates"].completed
    assert person.post()["outcome"] == "failed_checks"
