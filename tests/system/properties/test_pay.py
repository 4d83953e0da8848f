"""Workers and a lead act at random, and after every step the pay is right and told alike."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import pytest

from analysis.exports.stage_totals import stage_facts
from analysis.paper.exported_stage import ExportedStage
from analysis.paper.prose import crowd
from annotation.crowd import links
from annotation.models import Enrolment, Link
from annotation.stages.terms_changes import set_terms
from projects.models import Annotator
from tests.support.exports import document
from tests.support.paid import hold_for
from tests.support.studies import Person

STAGE = "/studies/study/stages/form/"
TASKS, STEPS = 2, 70
# The work that stopping takes where there is no limit on tasks and no time is stated.
MINUTES = 5
OFFERS = [(Decimal(1), "GBP"), (Decimal("2.5"), "GBP"), (Decimal(3), "USD")]
NO_REWARD = (None, "")
# What People may call somebody whom Pay calls this.
SAME_STANDING = {
    "Completed": {"Done", "Erased", "Withdrawn", "Excluded", "Invited back", "Has answered"}
    | {"Left early", "No consent", "Study full"},
    "Not finished": {"Arrived", "Has answered"},
}


@dataclass
class Worker:
    """What the test knows of somebody, kept apart from what the product records."""

    name: str
    pk: int | None = None
    browsers: list = field(default_factory=list)
    invitations: int = 1
    # Work towards the reward on offer, and the offer that they saw when they began.
    answered: int = 0
    minutes: int = 0
    offer: tuple | None = None
    # The rewards that they must have, and whether the one on offer is among them.
    earned: list = field(default_factory=list)
    finished: bool = False
    # The batches whose completion code they have been shown.
    codes: set = field(default_factory=set)
    stopped: bool = False
    left: bool = False
    erased: bool = False

    def finish(self):
        if not self.finished:
            self.finished = True
            self.earned.append(self.offer)


class Study:
    def __init__(self, stage, client, random):
        self.stage, self.client, self.random = stage, client, random
        self.workers = [Worker(name) for name in ("ann", "bo", "cy", "di", "ed", "flo")]
        self.limit = stage.per_annotator
        self.offers = OFFERS if self.limit else [NO_REWARD, NO_REWARD, OFFERS[0]]
        self.offer = self.offers[0]
        # The outcomes that people got by stopping after some work.
        self.stops = set()

    def step(self):
        worker = self.random.choice(self.workers)
        actions = {self.work: 30, self.arrive: 8, self.skip: 3, self.stop: 3, self.decline: 4}
        actions |= {self.withdraw: 1, self.exclude: 1.5, self.erase: 1, self.invite_back: 3}
        actions |= {self.replace_link: 1, self.change_pay: 3}
        actions[self.stop] += 0 if self.limit else 9
        [action] = self.random.choices(list(actions), list(actions.values()))
        (action if worker.browsers else self.arrive)(worker)

    def arrive(self, worker):
        """By any link that works, in the same browser or another, with any session."""
        link = self.random.choice(list(links.live_links(self.stage)))
        query = {"PROLIFIC_PID": worker.name, "SESSION_ID": self.random.choice("12") + worker.name}
        browser = Person(link, **query)
        if worker.browsers and self.random.random() < 0.5:
            earlier = worker.browsers[-1].client.cookies["manyvoices_browser"].value
            browser.client.cookies.pop("manyvoices_annotator")
            browser.client.cookies["manyvoices_browser"] = earlier
            browser.client.get(browser.path, query)
        browser.batch, browser.link = link.key, link
        worker.browsers.append(browser)
        if not (worker.answered or worker.finished):
            worker.offer = self.offer
        self.send(worker, browser)
        worker.pk = worker.pk or Annotator.objects.get(identity__outside_id=worker.name).pk

    def send(self, worker, browser=None, **body):
        browser = browser or worker.browsers[-1]
        reply = browser.post(**body)
        if reply.get("reason") == "stopped" and worker.answered:
            self.stops.add(reply["outcome"])
        long_enough = not self.limit and worker.minutes >= MINUTES
        if reply.get("reason") in ("stopped", "withdrawn") and long_enough and not worker.left:
            worker.finish()
        if reply.get("completed"):
            worker.codes.add(browser.batch)
            # No task is ever short here, so only a revoked link ends the work before its time.
            if not worker.finished and not worker.earned[worker.invitations - 1 :]:
                again = worker.invitations > 1 and reply["reason"] == "limit"
                if not again:
                    assert reply["reason"] == "revoked"
                    assert worker.answered
                    worker.finish()
        elif reply["state"] == "done" and reply["reason"] != "withdrawal_requested":
            worker.left = bool(worker.answered) and reply["outcome"] == "left"
            if reply["reason"] == "took_part" and not worker.finished:
                # This browser did none of the work.
                assert long_enough or not Link.objects.get(pk=browser.link.pk).live
                worker.finish()
        return reply

    def work(self, worker):
        browser = self.random.choice(worker.browsers[-2:])
        reply = self.send(worker, browser, go_on=True)
        if reply["state"] == "consent":
            reply = self.send(worker, browser, consent=True)
        if reply["state"] == "task":
            worker.answered, worker.left = worker.answered + 1, False
            if not self.limit:
                minutes = self.random.choice([0, 3, 5] if worker.answered > 1 else [0, 3])
                hold_for(reply["lease"], minutes)
                worker.minutes += minutes
            elif worker.answered >= self.limit:
                worker.finish()
            self.send(worker, browser, lease=reply["lease"], answer={"score": 1})

    def skip(self, worker):
        if lease := self.send(worker).get("lease"):
            self.send(worker, lease=lease, skip=True)

    def stop(self, worker):
        self.send(worker, stop=True)

    def decline(self, worker):
        self.send(worker, consent=False)

    def withdraw(self, worker):
        reply = self.send(worker, withdraw=True, remove_answers=self.random.random() < 0.5)
        worker.stopped |= reply["reason"] == "withdrawn"

    def exclude(self, worker):
        pay = self.random.random() < 0.5
        form = {"reason": "Careless", "pay": "yes" if pay else "no"}
        self.client.post(f"{STAGE}people/{worker.pk}/", form)
        if pay and worker.answered and not (worker.left or worker.stopped):
            worker.finish()
        worker.stopped = True

    def erase(self, worker):
        form = {"confirm": Annotator.objects.get(pk=worker.pk).pseudonym}
        form |= {"answers": "on"} if self.random.random() < 0.5 else {}
        self.client.post(f"{STAGE}people/{worker.pk}/erase/", form)
        worker.stopped = worker.erased = True
        worker.minutes = 0 if "answers" in form else worker.minutes

    def invite_back(self, worker):
        self.client.post(f"{STAGE}people/{worker.pk}/", {"invite_back": ""})
        if worker.finished and not worker.stopped:
            worker.invitations, worker.offer = worker.invitations + 1, self.offer
            worker.answered, worker.minutes, worker.finished, worker.left = 0, 0, False, False

    def replace_link(self, _):
        link = self.random.choice(list(links.live_links(self.stage)))
        self.client.post(f"{STAGE}links/{link.pk}/", {"do": "replace"})

    def change_pay(self, _):
        self.offer = reward, currency = self.random.choice(self.offers)
        self.stage.refresh_from_db()
        changed = self.stage.terms.model_copy(update={"reward": reward, "currency": currency})
        set_terms(self.stage, changed)

    def check(self):
        self.stage.refresh_from_db()
        came = {worker.pk: worker for worker in self.workers if worker.pk}
        pay = self.client.get(f"{STAGE}pay/").context
        payees = {x.enrolment.annotator_id: x for x in pay["page"]}
        assert payees.keys() == came.keys()
        listed = Counter(
            x.enrolment.annotator_id for sheet in pay["sheets"] for x in sheet.completed
        )
        for pk, worker in came.items():
            assert [(x.amount, x.currency) for x in payees[pk].rewards] == worker.earned
            assert len(worker.codes) <= listed[pk] == len(worker.earned) <= worker.invitations
            assert payees[pk].outside_id == ("" if worker.erased else worker.name)

        people = csv.DictReader(io.StringIO(self.client.get(f"{STAGE}people/?csv").text))
        standings = {row["annotator"]: row["standing"] for row in people}
        assert standings.keys() == {x.pseudonym for x in payees.values()}
        for pk, payee in payees.items():
            standing = standings[payee.pseudonym]
            assert standing in SAME_STANDING.get(payee.outcome, {payee.outcome})
            assert (standing == "Done") == (came[pk].finished and not came[pk].stopped)

        facts = stage_facts(self.stage)
        self.check_told(facts, self.methods_text(facts))

    def methods_text(self, facts):
        """The export's own sentences, without the seconds that its figures take."""
        terms = [{"settings": x.settings} for x in self.stage.all_terms.all()]
        about = {"facts": facts, "terms": terms, "per_annotator": self.limit}
        record = ExportedStage(SimpleNamespace(), about)
        return " ".join([crowd.recruitment(record), crowd.pay(record)])

    def check_told(self, facts, text):
        came = [worker for worker in self.workers if worker.pk]
        completed = sum(bool(worker.earned) for worker in came)
        earned = Counter(offer for worker in came for offer in worker.earned)
        assert (facts["people"]["arrived"], facts["people"]["completed"]) == (len(came), completed)
        told = facts["pay"]["earned"]
        offers = [(x["reward"] and Decimal(x["reward"]), x["currency"]) for x in told]
        assert dict(zip(offers, (x["people"] for x in told), strict=True)) == earned
        if facts["people"]["answered"]:
            assert re.search(rf"{len(came)} \w+ arrived .* and {completed} completed", text)
            assert all(f"{amount:.2f}" in text for amount, _ in earned if amount)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "limit"), [*((seed, TASKS) for seed in range(6)), (1, None), (2, None)]
)
def test_nobody_is_owed_twice_or_left_unpaid(make_form, lead, client, run, tmp_path, seed, limit):
    batches = ["prolific", {"key": "second", "platform": "prolific"}]
    terms = {"consent": "May we?"} | ({"reward": 1, "currency": "GBP"} if limit else {})
    stage = make_form(30, per_item=6, per_annotator=limit, links=batches, **terms)
    study = Study(stage, client, Random(seed))
    for _ in range(STEPS):
        study.step()
        study.check()
    assert Enrolment.objects.filter(outcome="done").exists()
    assert Link.objects.count() >= 3
    assert limit or study.stops == {"left", "done"}

    run("export", "study", "--out", out := tmp_path / "out")
    text = " ".join((out / "paper/methods.md").read_text("utf-8").split())
    study.check_told(document(out, "study.json")["stages"][0]["facts"], text)
