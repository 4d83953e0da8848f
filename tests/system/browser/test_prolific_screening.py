import pytest
from playwright.sync_api import expect

from tests.support.browsing import check, press, sign_up
from tests.support.prolific import Prolific
from tests.support.prolific_page import SCREENING


@pytest.mark.slow
def test_screen_outs_are_paid_and_a_returned_place_is_reopened(site, visit):
    with Prolific() as prolific:
        site.env["MANYVOICES_PROLIFIC_URL"] = prolific.url
        terms = {"about": "One question.", "minutes": 5, "reward": "0.75", "currency": "GBP"}
        site.load_questions(1, per_item=2, links=["prolific"], **terms, **SCREENING)
        lead = sign_up(site, visit, phone=True)
        lead.goto(f"{site.url}/account/prolific/")
        lead.get_by_label("API token").fill(prolific.token)
        press(lead, "Save the token")
        lead.goto(f"{site.url}/studies/study/stages/answers/pay/")
        lead.get_by_role("link", name="Set up the study").click()
        check(lead)
        lead.get_by_label("My workspace has no custom screening").check()
        expect(lead.get_by_label("Pay for each")).to_be_hidden()
        press(lead, "Make the draft")

        lead.get_by_text("Update the draft's codes").click()
        lead.get_by_label("Prolific pays them at once").check()
        lead.get_by_label("Pay for each").fill("0.20")
        lead.get_by_label("Most people to pay").fill("1")
        check(lead)
        for button in ("Update the codes", "Publish…", "Publish for £1.70"):
            press(lead, button)
        expect(lead.get_by_text("Active on Prolific")).to_be_visible()

        submission = prolific.submit(prolific.study["id"], "young")
        person = visit(prolific.entry(submission))
        person.get_by_role("radio", name="no", exact=True).check()
        press(person, "Continue")
        expect(person.get_by_text("This study is looking for other people")).to_be_visible()
        prolific.hand_in(submission, person.locator("#code").inner_text())
        assert submission["screen_out_reward"] == 20

        lead.reload()
        lead.get_by_label("More screen-outs").fill("4")
        check(lead)
        for button in ("Add screen-outs…", "Add screen-outs for £0.80"):
            press(lead, button)
        expect(lead.get_by_text("Active on Prolific")).to_be_visible()

        rows = [prolific.submit(prolific.study["id"], name) for name in ("returns", "stays")]
        for row in rows:
            prolific.hand_in(row, "NOCODE")
        rows[0]["status"] = "RETURNED"
        lead.reload()
        lead.get_by_role("link", name="See it").click()
        expect(lead.get_by_text("There is no record of them here.")).to_be_visible()
        check(lead)
        press(lead, "Reopen 1 place")
        expect(lead.get_by_text("Active on Prolific")).to_be_visible()
