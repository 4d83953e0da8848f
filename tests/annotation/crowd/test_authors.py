"""`not_authors`: who is kept from what they wrote, and what is said where that may fail."""

from collections import Counter

import pytest

from annotation.models import Lease
from tests.support.pages import edit
from tests.support.studies import Person, let_leases_lapse
from tests.support.verifying import load_chain, verify, write_as

pytestmark = pytest.mark.django_db


def in_browser_of(person, stage, name):
    person.path = f"/join/{stage.token}/"
    person.client.get(person.path, {"PROLIFIC_PID": name})
    return person


def methods_text(run, folder):
    run("export", "study", "--out", folder, "--resamples", "0")
    return " ".join((folder / "paper" / "methods.md").read_text("utf-8").split())


@pytest.mark.parametrize(("rule", "met"), [(True, []), ("own_items", ["One by bob", "Two by bob"])])
def test_a_writer_with_no_id_is_known_by_their_browser(run, write, rule, met):
    writing, check = load_chain(run, write, not_authors=rule)
    write_as(ann := Person(writing), "ann")
    write_as(Person(writing), "bob")
    run("advance", "study", "check")
    assert verify(in_browser_of(ann, check, "ann")) == met


def test_two_ids_at_one_computer_are_two_people(run, write):
    writing, check = load_chain(run, write, not_authors=True)
    write_as(computer := Person(writing, "ann"), "ann")
    run("advance", "study", "check")
    assert len(verify(in_browser_of(computer, check, "bob"))) == 2


@pytest.mark.parametrize("rule", [True, "own_items"])
def test_a_judge_who_turns_up_in_a_writers_browser_gives_the_task_back(run, write, rule):
    writing, check = load_chain(run, write, not_authors=rule)
    write_as(ann := Person(writing), "ann")
    run("advance", "study", "check")
    assert Person(check, "ann").post()["state"] == "task"
    assert verify(in_browser_of(ann, check, "ann")) == []
    assert len(verify(Person(check, "bob"))) == 2


def test_a_class_verifies_each_other_and_every_item_is_filled_exactly(run, write, tmp_path):
    writing, check = load_chain(
        run, write, None, {"per_item": 3}, not_authors="own_items", per_item=2
    )
    met = {name: [] for name in ("ann", "bob", "cyd")}
    for writer in met:  # Items are added after the others have been cleared for work.
        write_as(Person(writing, writer), writer)
        run("advance", "study", "check")
        Person(check, "bob").post()
        let_leases_lapse()
        for name, replies in met.items():
            replies += verify(Person(check, name))
    assert not any(reply.endswith(name) for name in met for reply in met[name])
    assert list(Counter(x for replies in met.values() for x in replies).values()) == [2] * 6
    assert set(check.round.tasks.values_list("places", flat=True)) == {0}
    assert "nobody judged their own answers" in methods_text(run, tmp_path / "out")


def test_ones_own_item_cannot_be_answered_until_the_rule_is_lifted(lead, client, run, write):
    writing, check = load_chain(run, write, not_authors="own_items")
    write_as(Person(writing, "ann"), "ann")
    run("advance", "study", "check")
    assert verify(ann := Person(check, "ann")) == []
    own = Lease.objects.filter(state="own").first()
    assert ann.send({"lease": own.pk, "answer": {"ok": "yes"}}).status_code in (403, 404)
    edit(client, check, lambda values: values.update(not_authors="false"))
    assert len(verify(ann)) == 2


def test_the_lead_and_the_paper_are_told_of_writers_with_no_id(lead, client, run, write, tmp_path):
    writing, check = load_chain(run, write, not_authors=True)
    write_as(ann := Person(writing), "ann")
    run("advance", "study", "check")
    assert "1 person wrote with no id" in client.get("/studies/study/").text
    assert len(verify(Person(check, "ann"))) == 2
    in_browser_of(ann, check, "ann").post()
    text = methods_text(run, tmp_path / "out")
    assert "not to have written" not in text
    assert "1 person had no id" in text
    assert "2 judgements came from a writer" in text
