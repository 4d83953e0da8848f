"""The promises in docs/architecture.md hold after any run of turns and of a lead's changes."""

from collections import Counter, defaultdict
from contextlib import ExitStack

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotation import stages, withdrawing
from annotation.crowd import excluding
from annotation.models import Exclusion, Judgement, Lease, Stage, Task
from tests.support import damage
from tests.support.studies import Person, annotator, let_leases_lapse

NAMES, ITEMS = "abcd", 3
WHO, PICK = st.sampled_from(NAMES), st.integers(0, 11)


def one_of(things, pick):
    """As a list of one, or of none."""
    things = list(things)
    return [things[pick % len(things)]] if things else []


class Crowd(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.cleanup.enter_context(damage.undone())
        # By person: each lease's question, the latest first, and the questions that they are past.
        self.leases, self.past = defaultdict(dict), defaultdict(set)
        self.acknowledged = defaultdict(list)
        self.last = {}
        self.excluded = set()
        # By item: its places that are taken, and the most that ever were.
        self.taken, self.peak = Counter(), Counter()
        self.restoring = False

    def teardown(self):
        self.cleanup.close()

    @initialize(
        fill=st.sampled_from(["evenly", "one_by_one"]),
        per_item=st.integers(1, 3),
        cap=st.sampled_from([None, 2]),
    )
    def begin(self, fill, per_item, cap):
        Stage.objects.update(fill=fill, per_annotator=cap)
        self.stage, self.cap = Stage.objects.get(), cap
        self.change_the_number_per_item(per_item)
        self.people = {name: Person(self.stage, name) for name in NAMES}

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
            question = reply["shown"]["question"]
            assert question not in self.past[who]
            self.leases[who] = {reply["lease"]: question} | self.leases[who]
        return accepted

    @rule(who=WHO)
    def claim(self, who):
        assert self.send(who, {})

    @rule(who=WHO)
    def work(self, who):
        self.claim(who)
        self.answer(who, 0, "tea", False)

    @rule(who=WHO, pick=PICK, text=st.sampled_from(["tea", "soup"]), revise=st.booleans())
    def answer(self, who, pick, text, revise):
        """Any task that they were ever given: held, lapsed, skipped or answered."""
        for lease in one_of(self.leases[who], pick):
            first = not self.acknowledged[lease]
            body = {"lease": lease, "answer": {"answers": [text]}, "revise": revise}
            assert self.send(who, body) or not first

    @rule(who=WHO)
    def retry(self, who):
        if who in self.last:
            assert self.send(who, self.last[who])

    @rule(who=WHO, pick=PICK)
    def skip(self, who, pick):
        for lease in one_of(self.leases[who], pick):
            assert self.send(who, {"lease": lease, "skip": True}) != bool(self.acknowledged[lease])

    @rule(who=WHO)
    def stop(self, who):
        assert self.send(who, {"stop": True})

    @rule()
    def expire(self):
        let_leases_lapse()

    @rule(who=WHO)
    def exclude_a_person(self, who):
        excluding.exclude_annotator(annotator(who), "Careless")
        self.excluded.add(who)

    @rule(pick=PICK)
    def exclude_a_judgement(self, pick):
        for judgement in one_of(Judgement.objects.filter(status="counted").order_by("pk"), pick):
            excluding.exclude_judgement(judgement, "A slip")

    @rule(pick=PICK)
    def restore(self, pick):
        for exclusion in one_of(Exclusion.objects.filter(undone=None).order_by("pk"), pick):
            excluding.undo(exclusion)
            self.restoring = True
            if exclusion.scope == "annotator":
                self.excluded.remove(exclusion.annotator.identity.outside_id)

    @rule(per_item=st.integers(1, 3))
    def change_the_number_per_item(self, per_item):
        stages.set_per_item(self.stage, per_item)
        self.per_item = per_item

    @rule(pick=PICK)
    def withdraw_or_restore_an_item(self, pick):
        [item] = one_of(self.stage.items.order_by("pk"), pick)
        withdrawing.withdraw(item, "") if item.state == "active" else withdrawing.restore(item)

    @invariant()
    def what_was_acknowledged_is_stored_once_and_never_changed(self):
        stored = defaultdict(list)
        for lease, answer in Judgement.objects.order_by("pk").values_list("lease", "answer"):
            stored[lease].append(answer)
        assert stored == {x: said for x, said in self.acknowledged.items() if said}

    @invariant()
    def places_add_up_and_go_to_distinct_people(self):
        counted, held = (
            Judgement.objects.filter(status="counted"),
            Lease.objects.filter(state="held"),
        )
        counted = list(counted.values_list("item", "annotator__identity__outside_id"))
        held = list(held.values_list("task__item", "enrolment__annotator__identity__outside_id"))
        assert len({*counted, *held}) == len(counted) + len(held)
        assert not self.excluded & {who for _, who in counted}
        assert all(n <= (self.cap or ITEMS) for n in Counter(who for _, who in counted).values())

        taken = Counter(item for item, _ in counted + held)
        for item, places, state in Task.objects.values_list("item", "places", "item__state"):
            assert places + taken[item] + Task.HELD_BACK * (state != "active") == self.per_item
            # An item keeps more only from before the number was lowered.
            before = (self.peak if self.restoring else self.taken)[item]
            assert taken[item] <= max(before, self.per_item)
        self.taken, self.peak, self.restoring = taken, self.peak | taken, False

    @rule()
    def newcomers_would_fill_every_item_exactly(self):
        def counts():
            return Counter(
                Judgement.objects.filter(status="counted").values_list("item", flat=True)
            )

        with damage.undone():
            before, active = counts(), self.stage.items.filter(state="active")
            let_leases_lapse()
            while Person(self.stage).finish():
                pass
            assert counts() == before | Counter({x.pk: self.per_item for x in active})


def test_any_run_of_turns_and_changes_keeps_the_promises(make_stage):
    make_stage(items=ITEMS)
    size = {"max_examples": 8 * damage.TIMES, "stateful_step_count": 40}
    run_state_machine_as_test(
        seed(damage.SEED)(lambda: Crowd()),
        settings=settings(**size, suppress_health_check=list(HealthCheck)),
    )
