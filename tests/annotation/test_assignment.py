from collections import Counter

import pytest
from django.db import IntegrityError, transaction

from annotation.models import Judgement, Lease, Task
from annotation.stages import lifecycle
from tests.support.studies import Person, let_leases_lapse, statuses


def counts():
    counted = Judgement.objects.filter(status="counted")
    return sorted(Counter(counted.values_list("item__key", flat=True)).values())


def test_an_item_goes_to_as_many_people_as_asked_and_to_none_twice(make_stage):
    stage = make_stage(per_item=2)
    assert [len(Person(stage, name).finish()) for name in "aabc"] == [1, 0, 1, 0]


def test_a_retry_is_stored_once_and_returns_the_current_task(make_stage):
    person = Person(make_stage(items=3), "a")
    task = person.post()
    assert person.answer(task) == person.answer(task)
    assert statuses() == ["counted"]


def test_another_answer_is_a_conflict_unless_it_is_a_revision(make_stage):
    person = Person(make_stage(items=2, per_item=1), "a")
    first = person.post()
    second = person.answer(first, "tea")
    assert person.send({"lease": first["lease"], "answer": {"answers": ["x"]}}).status_code == 409

    back = person.post(back=True)
    assert (back["state"], back["shown"]) == ("revise", first["shown"])
    assert back["answer"] == {"answers": ["tea"]}
    for _ in range(2):
        assert person.answer(back, "soup", revise=True) == second
    assert list(Judgement.objects.order_by("pk").values_list("status", "answer")) == [
        ("superseded", {"answers": ["tea"]}),
        ("counted", {"answers": ["soup"]}),
    ]


def test_someone_elses_lease_can_be_neither_answered_nor_skipped(make_stage):
    stage = make_stage()
    lease, other = Person(stage, "a").post()["lease"], Person(stage, "b")
    assert other.send({"lease": lease, "answer": {"answers": ["x"]}}).status_code == 404
    assert other.send({"lease": lease, "skip": True}).status_code == 404


def test_a_skip_gives_the_place_back_once_and_for_good(make_stage):
    stage = make_stage(per_item=1)
    person = Person(stage, "a")
    lease = person.post()["lease"]
    for _ in range(2):
        assert person.post(lease=lease, skip=True)["state"] == "done"
    assert [len(Person(stage, name).finish()) for name in "abc"] == [0, 1, 0]


def test_an_answered_task_cannot_be_skipped(make_stage):
    person = Person(make_stage(per_item=1), "a")
    person.answer(task := person.post())
    assert person.send({"lease": task["lease"], "skip": True}).status_code == 409
    assert Task.objects.get().places == 0


def test_held_by_others_is_not_done_and_the_place_comes_free_by_itself(make_stage):
    stage = make_stage(per_item=1)
    Person(stage, "a").post()
    waiting = Person(stage, "b")
    assert (waiting.post()["state"], waiting.post()["code"]) == ("wait", stage.exit_code)
    let_leases_lapse()
    assert waiting.post()["state"] == "task"


def test_nobody_waits_for_a_place_that_they_could_not_take(make_stage):
    stage = make_stage(per_item=2)
    Person(stage, "a").post()
    person = Person(stage, "b")
    assert person.answer(person.post())["state"] == "done"


def test_a_late_answer_takes_its_place_if_that_is_free(make_stage):
    stage = make_stage(per_item=1)
    task = (late := Person(stage, "a")).post()
    let_leases_lapse()
    late.answer(task)
    assert statuses() == ["counted"]
    assert Person(stage, "b").post()["state"] == "done"


def test_a_late_answer_is_surplus_if_its_place_is_taken_and_stays_so_when_revised(make_stage):
    stage = make_stage(per_item=1)
    task = (late := Person(stage, "a")).post()
    let_leases_lapse()
    other_task = (other := Person(stage, "b")).post()
    assert late.answer(task)["code"] == stage.completion_code
    other.answer(other_task)
    late.answer(task, "soup", revise=True)
    assert statuses() == ["superseded", "counted", "surplus"]


def test_coming_back_after_a_break_gives_the_same_task_and_lease(make_stage):
    person = Person(make_stage(items=20, per_item=3), "a")
    task = person.post()
    let_leases_lapse()
    assert person.post() == task


def test_a_late_answer_cannot_carry_anyone_past_the_cap(make_stage):
    stage = make_stage(items=2, per_item=1, per_annotator=1)
    first = (person := Person(stage, "a")).post()
    let_leases_lapse()
    others = [Person(stage, name) for name in "bc"]
    held = {each.post()["shown"]["question"]: each for each in others}
    squatter = held.pop(first["shown"]["question"])
    held.popitem()[1].post(stop=True)
    second = person.post()
    squatter.post(stop=True)
    assert person.answer(first)["reason"] == "limit"
    person.answer(second)
    assert statuses() == ["counted", "surplus"]


@pytest.mark.parametrize(
    ("cap", "answers", "reason"), [(2, 2, "limit"), (5, 3, "finished"), (None, 3, "finished")]
)
def test_everyone_reaches_the_completion_code(make_stage, cap, answers, reason):
    stage = make_stage(3, per_annotator=cap, completion_code="007", return_url="https://a.example")
    person = Person(stage, "a")
    assert len(person.finish()) == answers
    done = person.post()
    assert (done["reason"], done["code"], done["return_url"]) == (
        reason,
        "007",
        "https://a.example",
    )


@pytest.mark.parametrize(("cap", "completed"), [(3, False), (None, True)])
def test_stopping_frees_the_place_and_completes_only_an_open_ended_stage(
    make_stage, cap, completed
):
    stage = make_stage(items=3, per_item=1, per_annotator=cap)
    person = Person(stage)
    person.answer(person.post())
    done = person.post(stop=True)
    assert done["code"] == (stage.completion_code if completed else stage.exit_code)
    assert len(Person(stage, "b").finish()) == 2


def test_closing_lets_a_held_task_be_finished_but_nothing_be_claimed_or_revised(make_stage):
    stage = make_stage(items=2)
    task = (person := Person(stage, "a")).post()
    lifecycle.set_state(stage, "closed")
    assert person.answer(task)["reason"] == "closed"
    revision = {"lease": task["lease"], "answer": {"answers": ["x"]}, "revise": True}
    assert person.send(revision).status_code == 409
    assert statuses() == ["counted"]


@pytest.mark.parametrize(("fill", "expected"), [("evenly", [2] * 6), ("one_by_one", [4] * 3)])
def test_the_lead_chooses_between_filling_evenly_and_one_by_one(make_stage, fill, expected):
    stage = make_stage(items=6, per_item=4, per_annotator=1, fill=fill)
    for number in range(12):
        Person(stage, f"p{number}").finish()
    assert counts() == expected


@pytest.mark.parametrize("fill", ["evenly", "one_by_one"])
def test_annotators_meet_items_in_different_orders(make_stage, fill):
    stage = make_stage(items=10, per_item=8, fill=fill)
    assert len({tuple(Person(stage, f"p{number}").finish()) for number in range(8)}) >= 7


def test_a_held_task_keeps_its_protocol_and_a_new_one_resets_no_count(make_stage, client):
    stage = make_stage(items=2, per_item=1, instructions="First words", max_answers=2)
    task = (person := Person(stage, "a")).post()
    make_stage(items=2, per_item=1, instructions="Other words")
    following = person.post(lease=task["lease"], answer={"answers": ["a", "b"]})
    person.answer(following)
    assert list(Judgement.objects.order_by("pk").values_list("protocol__version")) == [(1,), (2,)]
    assert "First words" in client.get(f"{person.path}instructions/{task['protocol']}/").text
    assert Person(stage, "b").finish() == []


def test_the_database_itself_refuses_a_second_judgement_and_a_second_held_lease(make_stage):
    person = Person(make_stage(items=3), "a")
    person.answer(person.post())
    twin = Judgement.objects.get()
    twin.pk = None
    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save()
    with pytest.raises(IntegrityError), transaction.atomic():
        Lease.objects.update(state="held")
