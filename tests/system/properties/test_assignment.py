"""The promises in docs/architecture.md hold after any run of turns and of a lead's changes."""

from collections import Counter, defaultdict

import pytest

from annotation.crowd import exclusions
from annotation.lead_actions import withdraw_items
from annotation.models import Exclusion, Judgement, Lease, Stage, Task
from annotation.stages import lifecycle
from tests.support import damage
from tests.support.studies import Person, annotator, let_leases_lapse

# So few items that people compete for their places.
NAMES, ITEMS = "abcde", 2
# How often each step is taken.
STEPS = {"claim": 6, "answer": 7, "retry": 1, "skip": 1, "stop": 1, "expire": 3}
STEPS |= {"exclude_person": 1, "exclude_judgement": 2, "restore": 2}
STEPS |= {"change_per_item": 1, "withdraw_or_restore_item": 1}


class Crowd:
    """Takes steps through requests and verbs, and keeps its own record of what must be so."""

    def __init__(self, random):
        self.random, self.cap = random, random.choice([None, None, 1])
        Stage.objects.update(fill=random.choice(["evenly", "one_by_one"]), per_annotator=self.cap)
        self.stage = Stage.objects.get()
        self.change_per_item(None)
        self.people = {name: Person(self.stage, name).arrive() for name in NAMES}
        # By person: each lease's question, and the questions that they answered or skipped.
        self.leases, self.past = defaultdict(dict), defaultdict(set)
        self.acknowledged, self.last, self.excluded = defaultdict(list), {}, set()
        # By item: its places that are taken, and the most that ever were.
        self.taken, self.peak = Counter(), Counter()

    def one_of(self, things):
        """As a list of one, or of none."""
        return self.random.sample(things := list(things), min(len(things), 1))

    def send(self, who, body):
        response = self.people[who].send(body)
        assert response.status_code in (200, 409), response.content
        accepted, reply = response.status_code == 200, response.json()
        if accepted and "lease" in body:
            self.past[who].add(self.leases[who][body["lease"]])
            self.last[who] = body
        if accepted and "answer" in body:
            said = self.acknowledged[body["lease"]]
            if said[-1:] != [body["answer"]]:
                assert not said or body["revise"]
                said.append(body["answer"])
        if reply.get("state") == "task":
            assert who not in self.excluded
            assert reply["shown"]["question"] not in self.past[who]
            self.leases[who][reply["lease"]] = reply["shown"]["question"]
        return accepted

    def claim(self, who):
        assert self.send(who, {})

    def answer(self, who):
        """Any task that they were ever given: held, lapsed, skipped or answered."""
        if not self.leases[who]:
            self.claim(who)
        for lease in self.one_of(self.leases[who]):
            first, answer = not self.acknowledged[lease], {"answers": self.one_of("xy")}
            body = {"lease": lease, "answer": answer, "revise": self.random.random() < 0.5}
            assert self.send(who, body) or not first

    def retry(self, who):
        if who in self.last:
            assert self.send(who, self.last[who])

    def skip(self, who):
        for lease in self.one_of(self.leases[who]):
            assert self.send(who, {"lease": lease, "skip": True}) != bool(self.acknowledged[lease])

    def stop(self, who):
        assert self.send(who, {"stop": True})

    def expire(self, _):
        let_leases_lapse()

    def exclude_person(self, who):
        exclusions.exclude_annotators([annotator(who)], "Careless")
        self.excluded.add(who)

    def exclude_judgement(self, _):
        for judgement in self.one_of(Judgement.objects.filter(status="counted").order_by("pk")):
            exclusions.exclude_judgement(judgement, "A slip")

    def restore(self, _):
        for exclusion in self.one_of(Exclusion.objects.filter(undone=None).order_by("pk")):
            exclusions.undo(exclusion)
            self.taken = self.peak  # An item may have again what it had before.
            if exclusion.scope == "annotator":
                self.excluded.remove(exclusion.annotator.identity.outside_id)

    def change_per_item(self, _):
        self.per_item = self.random.choice([1, 1, 2, 3])
        lifecycle.set_per_item(self.stage, self.per_item)

    def withdraw_or_restore_item(self, _):
        [item] = self.one_of(self.stage.items.order_by("pk"))
        withdraw_items.withdraw(item, "") if item.state == "active" else withdraw_items.restore(
            item
        )

    def what_was_acknowledged_is_stored_once_and_never_changed(self):
        stored = defaultdict(list)
        for lease, answer in Judgement.objects.order_by("pk").values_list("lease", "answer"):
            stored[lease].append(answer)
        assert stored == {x: said for x, said in self.acknowledged.items() if said}

    def places_add_up_and_go_to_distinct_people(self):
        name = "annotator__identity__outside_id"
        counted = [*Judgement.objects.filter(status="counted").values_list("item", name)]
        held = [*Lease.objects.filter(state="held").values_list("task__item", f"enrolment__{name}")]
        assert len({*counted, *held}) == len(counted) + len(held)
        assert not self.excluded & {who for _, who in counted}
        assert all(n <= (self.cap or ITEMS) for n in Counter(who for _, who in counted).values())

        taken = Counter(item for item, _ in counted + held)
        for item, places, state in Task.objects.values_list("item", "places", "item__state"):
            assert places + taken[item] + Task.HELD_BACK * (state != "active") == self.per_item
            # An item keeps more only from before the number was lowered.
            assert taken[item] <= max(self.taken[item], self.per_item)
        self.taken, self.peak = taken, self.peak | taken

    def newcomers_fill_every_item_exactly(self):
        counted = Judgement.objects.filter(status="counted").values_list("item", flat=True)
        before, active = Counter(counted.all()), self.stage.items.filter(state="active")
        let_leases_lapse()
        while Person(self.stage).finish():
            pass
        assert Counter(counted.all()) == before | Counter({x.pk: self.per_item for x in active})


@pytest.mark.slow
def test_any_run_of_turns_and_changes_keeps_the_promises(make_stage):
    make_stage(items=ITEMS)

    def attempt(random):
        with damage.undone(), damage.noting(taken := []):
            crowd = Crowd(random)
            for step in random.choices([*STEPS], STEPS.values(), k=45):
                taken.append((step, who := random.choice(NAMES)))
                getattr(crowd, step)(who)
                crowd.what_was_acknowledged_is_stored_once_and_never_changed()
                crowd.places_add_up_and_go_to_distinct_people()
            crowd.newcomers_fill_every_item_exactly()

    damage.survives(attempt, 14)
