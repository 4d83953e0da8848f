import pytest
from playwright.sync_api import expect

from tests.support.browsing import check, press, sign_up
from tests.support.prolific import Prolific


@pytest.mark.slow
def test_a_study_is_published_worked_on_approved_and_paid(site, visit):
    with Prolific() as prolific:
        site.env["MANYVOICES_PROLIFIC_URL"] = prolific.url
        terms = {"about": "One question.", "minutes": 5, "reward": "0.75", "currency": "GBP"}
        site.load_questions(
            1, per_item=2, links=[{"platform": "prolific", "signed": True}], **terms
        )
        lead = sign_up(site, visit, phone=True)
        lead.get_by_role("link", name="Account").click()
        lead.get_by_role("link", name="Set up Prolific").click()
        lead.get_by_label("API token").fill(prolific.token)
        press(lead, "Save the token")
        lead.goto(pay := f"{site.url}/studies/study/stages/answers/pay/")
        lead.get_by_role("link", name="Set up the study").click()
        for button in ("Make the draft", "Publish…", "Publish for £1.50"):
            press(lead, button)
        expect(lead.get_by_text("Active on Prolific")).to_be_visible()

        submission = prolific.submit(prolific.study["id"], "participant")
        person = visit(prolific.entry(submission))
        person.get_by_label("Your answer").fill("make tea")
        press(person, "Submit")
        expect(person.get_by_text(prolific.study["completion_codes"][0]["code"])).to_be_visible()
        submission["status"] = "AWAITING REVIEW"

        for button in ("Reconcile", "Approve…", "Approve and pay £0.75"):
            press(lead, button)
        expect(lead.get_by_text("has begun to approve")).to_be_visible()
        assert submission["status"] == "APPROVED"

        lead.goto(pay)
        lead.get_by_text("Give a bonus").click()
        lead.get_by_label("Amount for each").fill("0.30")
        lead.get_by_label("Reason").fill("Thanks")
        press(lead, "Add the bonus")
        expect(lead.get_by_label("Bonuses of £0.30")).to_have_value("participant,0.30")
        check(lead)

        lead.get_by_role("link", name="Open the study").click()
        press(lead, "Pay the bonuses")
        expect(button := lead.get_by_role("button", name="Pay £0.40")).to_be_visible()
        check(lead)
        prolific.fail("/pay/", "drop", done=True)
        button.dblclick()
        lead.get_by_role("link", name="See what Prolific shows").click()
        expect(lead.get_by_role("link", name="Look again")).to_be_visible()
        check(lead)
        press(lead, "It was paid")
        expect(lead.get_by_text("Those bonuses are paid.")).to_be_visible()
        assert prolific.paid() == {"participant": 30}
