"""Each reward is earned once, by work, at the terms that the person worked under."""

import csv
import io
from decimal import Decimal

import pytest

from analysis.exports.stage_totals import stage_facts
from annotation.crowd import links
from annotation.design.platforms import LinkOptions
from annotation.lead_actions import open_stage
from annotation.models import Reward
from annotation.stages import lifecycle
from tests.support.paid import PAY, Participant, click, enrolment, give, said, work
from tests.support.studies import Person

FORM_PAY, FORM_PEOPLE = (f"/studies/study/stages/form/{page}/" for page in ("pay", "people"))


def approvals(client, path=PAY):
    sheets = client.get(path).context["sheets"]
    return {sheet.title: sheet.approvals for sheet in sheets if sheet.completed}


def standings(client):
    """On People and on Pay."""
    people = [profile.standing for profile, _ in client.get(FORM_PEOPLE).context["rows"]]
    return people, [person.outcome for person in client.get(FORM_PAY).context["page"]]


def skip_the_rest(person):
    reply = person.post()
    while reply["state"] == "task":
        reply = person.post(lease=reply["lease"], skip=True)
    return reply


def methods(run, tmp_path):
    run("export", "study", "--out", tmp_path / "out")
    return " ".join((tmp_path / "out/paper/methods.md").read_text("utf-8").split())


@pytest.fixture
def checked(make_form, write):
    """Two tasks a person, each followed by a check whose right answer is 2."""

    def checked(**keys):
        write("k.csv", "id,use,text,gold\nk1,attention,Choose 2,2\nk2,attention,Pick 2,2\n")
        return make_form(2, known="k.csv", attention_rate=1, **keys)

    return checked


@pytest.mark.parametrize("limit", [8, 20, None])
def test_one_answer_and_seven_skips_is_not_finishing(make_form, limit):
    (person := Person(stage := make_form(8, per_annotator=limit), "a")).give(score=1)
    end = skip_the_rest(person)
    assert (end["reason"], end["outcome"], end["code"]) == ("skipped", "left", stage.exit_code)
    assert not person.post(stop=True)["completed"]
    assert not Reward.objects.exists()

    assert person.post(go_on=True)["state"] == "task"
    met, end = person.rate()
    assert (len(met), end["completed"], Reward.objects.count()) == (7, True, 1)


def test_a_skipped_task_that_others_have_filled_does_not_stand_in_the_way(make_form):
    stage = make_form(2, per_item=1, per_annotator=2)
    person = Person(stage, "a")
    kept = person.post(lease=person.post()["lease"], skip=True)
    Person(stage, "b").give(score=1)
    assert person.post(lease=kept["lease"], answer={"score": 1})["completed"]


@pytest.mark.parametrize("how", ["skips", "stops"])
def test_leaving_early_is_not_finishing_once_the_study_has_closed(make_form, how):
    (person := Person(stage := make_form(8, per_annotator=8), "a")).give(score=1)
    skip_the_rest(person) if how == "skips" else person.post(stop=True)
    lifecycle.change_state(stage, "closed")
    assert person.post()["outcome"] == "left"


@pytest.mark.parametrize("limit", [2, None])
def test_somebody_who_leaves_at_a_trailing_check_has_finished(checked, lead, client, limit):
    person = Person(checked(per_annotator=limit), "a")
    replies = [person.give(score=2) for _ in range(3)]
    assert replies[-1]["state"] == "task"
    assert standings(client) == (["Done"], ["Completed"])
    assert client.get(FORM_PAY).context["page"][0].answers == 2
    assert person.post(withdraw=True)["completed"]


def test_failing_the_trailing_check_forfeits_until_they_are_let_in(
    checked, lead, client, run, tmp_path
):
    person = Person(checked(per_annotator=2, stop_after_failed=2), "a")
    assert person.rate()[1]["outcome"] == "failed_checks"
    assert not Reward.objects.exists()
    client.post(f"{FORM_PEOPLE}{enrolment('a').annotator_id}/", {"readmit": ""})
    assert standings(client) == (["Done"], ["Completed"])
    assert "ended a person's work, which happened to 1 person" in methods(run, tmp_path)


def test_a_standing_follows_somebody_who_thinks_again(make_form, lead, client, run, tmp_path):
    person = Person(stage := make_form(2, per_annotator=2, consent="May we?"), "a")
    person.post(consent=False)
    assert standings(client) == (["Did not consent"],) * 2
    person.post(go_on=True), person.post(consent=True), person.give(score=1)
    assert standings(client) == (["Has answered"], ["Not finished"])
    assert stage_facts(stage)["consents"] == [{"version": 1, "given": 1, "refused": 0}]
    assert "1 agreed and none refused" in methods(run, tmp_path)


def test_a_standing_follows_somebody_who_is_let_in(checked, lead, client):
    person = Person(checked(stop_after_failed=1), "a")
    assert person.rate()[1]["outcome"] == "failed_checks"
    client.post(f"{FORM_PEOPLE}{enrolment('a').annotator_id}/", {"readmit": ""})
    assert standings(client) == (["Has answered"], ["Not finished"])


@pytest.fixture
def batches(lead, make_stage):
    """Two Prolific links to a stage of six questions, of which a person answers two."""
    stage = make_stage(6, per_annotator=2, reward=1, currency="GBP", links=["prolific"])
    second = links.set_platform(stage, LinkOptions(key="second", platform="prolific"))
    return stage.links.get(key="prolific"), second


def come_to(link, person, **query):
    """The same browser follows another address."""
    person.path = links.path_of(link)
    person.client.get(person.path, {"PROLIFIC_PID": "a", **query})
    return person


def test_work_through_two_links_is_on_one_list(batches, client):
    first, second = batches
    (person := Participant(first, "a", "s1")).give(answers=["tea"])
    come_to(second, person, SESSION_ID="s2").finish()
    assert approvals(client) == {"Prolific, through second": "a"}
    assert not come_to(first, person, SESSION_ID="s1").post()["completed"]


@pytest.mark.parametrize("same_link", [False, True])
def test_a_finisher_does_not_get_the_next_batchs_code(batches, client, same_link):
    first, second = batches
    (person := Participant(first, "a", "s1", STUDY_ID="one")).finish()
    link = first if same_link else second
    end = come_to(link, person, SESSION_ID="s2", STUDY_ID="two").post()
    assert (end["reason"], end["code"]) == ("took_part", link.options.outcomes["full"].code)
    assert approvals(client) == {"Prolific": "a"}


def test_the_end_of_a_pilot_earns_one_reward_and_not_the_next_batchs(make_form):
    stage = make_form(3, opened=False, per_annotator=3, links=["prolific"])
    link = stage.links.get(kind="platform")
    open_stage.start_pilot(stage, 3, 2)
    worker, leaver = Participant(link, "a", "s1"), Participant(link, "b", "s2")
    worker.give(score=1), leaver.give(score=1), leaver.post(stop=True)
    open_stage.open_to_all(stage)
    assert (worker.post()["completed"], leaver.post()["completed"]) == (True, False)
    assert come_to(link, worker, SESSION_ID="s3").post()["reason"] == "took_part"


def test_somebody_who_is_invited_back_earns_again_by_working_again(batches, client):
    first, second = batches
    (person := Participant(first, "a", "s1")).finish()
    assert "Invited 1 person back" in said(click(client, PAY, invite_back=""))
    assert "can be invited back" in said(click(client, PAY, invite_back=""))
    assert person.post()["code"] == first.options.outcomes["done"].code

    assert not come_to(second, person, SESSION_ID="s2").post(stop=True)["completed"]
    assert len(person.finish()) == 2
    assert person.post()["code"] == second.options.outcomes["done"].code
    assert approvals(client) == {"Prolific": "a", "Prolific, through second, invited back": "a"}
    assert "£2.00 in all" in client.get(PAY).text


def test_a_new_reward_and_currency_leave_earlier_pay_as_it_was(make_link, client, run, tmp_path):
    work(link := make_link(), "early")
    give(client, "0.40")
    (midway := Participant(link, "midway")).give(answers=["tea"])
    make_link(reward="3", currency="USD")
    assert "1.50 GBP" in midway.client.get(midway.path).text
    midway.finish(), work(link, "late")
    give(client, "1")

    rows = csv.DictReader(io.StringIO(client.get(f"{PAY}?csv").text))
    assert [[row[x] for x in ("id", "currency", "reward", "bonuses_due")] for row in rows] == [
        ["early", "GBP", "1.50", "0.40"],
        ["midway", "GBP", "1.50", "0.00"],
        ["late", "USD", "3.00", "1.00"],
    ]
    page = client.get(PAY)
    assert ("£3.00 in all" in page.text, "$3.00 in all" in page.text) == (True, True)
    assert [x.bonuses for x in page.context["sheets"]] == ["early,0.40", "late,1.00"]
    text = methods(run, tmp_path)
    assert "2 people earned £1.50 (£9.00 an hour" in text
    assert "3.00 (" in text.partition("1 person earned")[2][:12]

    click(client, PAY, mark_paid=page.context["sheets"][0].bonus_ids)
    assert list(link.stage.payments.values_list("amount", "currency")) == [(Decimal("0.4"), "GBP")]


def test_a_top_up_starts_from_what_each_person_earned(make_link, client):
    work(make_link(reward="0.50"), "early"), work(make_link(reward="1.50"), "late")
    assert "Topping up 1 person to £1.00" in client.get(PAY).text
    click(client, PAY, top_up="1.60")
    assert client.get(PAY).context["sheets"][0].bonuses == "early,1.10\nlate,0.10"


def test_somebody_who_had_not_begun_works_under_the_terms_that_they_see(make_link):
    (person := Participant(make_link(), "a")).post(stop=True)
    make_link(reward="4")
    assert "4.00 GBP" in person.client.get(person.path).text
    person.finish()
    assert Reward.objects.get().amount == 4


def test_a_reward_that_is_entered_afterwards_reaches_earlier_work_only_on_request(
    make_link, client
):
    work(make_link(reward=None, currency=""), "a")
    make_link()
    assert "1 completed before any reward was set" in client.get(PAY).text
    assert "£1.50 in all" in click(client, PAY, state_missing="").text


@pytest.mark.parametrize("limit", [3, None])
@pytest.mark.parametrize(("form", "paid"), [({}, True), ({"pay": "no"}, False)])
def test_excluding_in_mid_work_asks_about_pay_and_does_as_told(
    make_form, lead, client, limit, form, paid
):
    person = Person(make_form(3, per_annotator=limit, reward=1, currency="GBP"), "a")
    task = person.give(score=1)
    path = f"{FORM_PEOPLE}{enrolment('a').annotator_id}/"
    assert all('name="pay" value="yes" checked' in client.get(x).text for x in (path, FORM_PEOPLE))
    told = said(click(client, path, reason="Nonsense", **form))
    assert ("earns the whole reward" in told, "earns no reward" in told) == (paid, not paid)
    assert bool(approvals(client, FORM_PAY)) == paid
    assert person.post(lease=task["lease"], answer={"score": 1})["completed"] == paid


def test_a_block_in_mid_work_pays_unless_the_lead_says_not(make_form, lead, client):
    stage = make_form(3, per_annotator=3)
    for name, form in {"a": {}, "b": {"pay": "no"}}.items():
        (person := Person(stage, name)).give(score=1)
        client.post(f"/pool/{enrolment(name).annotator.identity_id}/", {"blocked": "on", **form})
        assert (person.post()["reason"], person.post()["completed"]) == ("blocked", not form)


def test_the_pay_page_leads_to_the_page_that_sets_the_pay(link, client):
    assert '/answers/terms/">Change the pay and time' in client.get(PAY).text


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"attention_rate": 0.1}, "50% of people meet no attention check. A rate of 0.2 gives"),
        ({"attention_rate": 0}, "nobody meets any attention check"),
        ({"attention_rate": 0.2, "stop_after_failed": 2}, "nobody meets more than 1"),
        ({"attention_rate": 0.2}, None),
    ],
)
def test_checks_that_people_will_not_meet_are_warned_of(
    make_form, write, lead, client, keys, warning
):
    write("k.csv", "id,use,text,gold\nk1,attention,Choose 2,2\nk2,attention,Pick 2,2\n")
    make_form(9, known="k.csv", per_annotator=5, **keys)
    pages = [client.get(f"/studies/study/stages/form/{x}/").text for x in ("terms", "known")]
    for text in (*pages, make_form.output.err):
        assert warning in text if warning else "nobody meets" not in text and "meet no" not in text
