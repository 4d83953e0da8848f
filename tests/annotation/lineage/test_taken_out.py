"""What is taken out of a stage leaves the later stages' results and queues, and can come back."""

import json

import pytest

from annotation.crowd import adjudication, exclusions
from annotation.lead_actions import withdraw_items
from annotation.lead_actions.system_outputs import remove_system
from annotation.models import Exclusion, Item, Judgement, Stage
from manyvoices.errors import InputError
from tests.methods.pyramids.test_study import REFERENCES, build, judge, values
from tests.support.exports import document, rewrite, rows
from tests.support.pages import do_jobs
from tests.support.studies import Person, annotator, statuses

STUDY = "/studies/study/"
GOOD = {"good": {"doc": "a b"}}
CHAIN = [{"key": "groups", "type": "cluster", "per_item": 2}, {"key": "matches", "type": "match"}]


def stage(key):
    return Stage.objects.get(key=key)


def exclude(name):
    exclusions.exclude_annotators([annotator(name)], "Careless")


def page(client, path):
    client.get(path)
    do_jobs()
    return " ".join(client.get(path).text.split())


@pytest.fixture
def two_pyramids(run, make_pyramids):
    """The summary has two units of the first builder's five, and two of the second's three."""
    first = make_pyramids(REFERENCES, GOOD, {"pyramids": "all", "per_item": 1}, per_item=2)
    build(first, "one"), build(first, "two", "cba")
    run("advance", "study", "lite")
    judge("lite", "voter")
    return first


def test_a_builders_exclusion_takes_their_pyramid_out_of_the_scores(
    two_pyramids, run, lead, client, tmp_path
):
    both = pytest.approx((2 / 5 + 2 / 3) / 2)
    assert values(run, "lite_pyramid")["good"] == both
    exclude("one")
    assert values(run, "lite_pyramid")["good"] == pytest.approx(2 / 3)
    assert "1 judgement</a> in “<bdi>Check the facts</bdi>” is set aside" in page(
        client, f"{STUDY}results/"
    )
    pairs = client.get(f"{STUDY}exclusions/").context["pairs"]
    [(wider, reported)] = [
        x for x in pairs if (x[0]["measure"], x[0]["subject"]) == ("lite_pyramid", "good")
    ]
    assert (wider["value"], reported["value"]) == (both, pytest.approx(2 / 3))

    run("export", "study", "--out", out := tmp_path / "out")
    assert "results" in run("verify", out).out
    lite = [x["status"] for x in rows(out, "judgements") if x["stage"] == "lite"]
    assert sorted(lite) == ["counted", "excluded"]

    exclusions.undo(Exclusion.objects.get())
    assert values(run, "lite_pyramid")["good"] == both
    assert "set aside" not in page(client, f"{STUDY}results/")


@pytest.fixture
def marked(run, make_pyramids):
    build(first := make_pyramids(REFERENCES, GOOD, {"per_item": 1}))
    run("advance", "study", "marks")
    judge("marks", "marker")
    return first


def make_final(first, change):
    built = Judgement.objects.get(round=first.round)
    answer = json.loads(json.dumps(built.answer))
    change(answer["units"])
    adjudication.set_final_answer(built.item, answer, first.protocol)


def test_rewording_a_unit_keeps_the_markings(marked, run, lead, client):
    before = values(run, "pyramid_modified")
    assert before == {"good": 1}
    for name in ("a.", "a, once more"):
        make_final(marked, lambda units, name=name: units[0].update(label=name))
        update = client.get(f"{STUDY}stages/marks/advance/").context["update"]
        assert (update.kept, update.set_aside, update.new_items) == (1, 0, 0)
        run("advance", "study", "marks")
        assert values(run, "pyramid_modified") == before
    assert Person(stage("marks"), "next").post()["state"] == "done"

    adjudication.set_final_answer(marked.items.get(), None, marked.protocol)
    assert values(run, "pyramid_modified") == before


def test_any_other_change_of_a_pyramid_shows_its_cost_first(marked, run, lead, client):
    before = values(run, "pyramid_modified")
    make_final(marked, list.pop)
    assert values(run, "pyramid_modified") == before
    assert "is behind" in page(client, f"{STUDY}results/")
    update = client.get(f"{STUDY}stages/marks/advance/").context["update"]
    assert (update.kept, update.set_aside, update.new_judgements) == (0, 1, 1)

    assert "Set aside" in run("advance", "study", "marks").err
    assert values(run, "pyramid_modified")["good"] is None
    adjudication.set_final_answer(marked.items.get(), None, marked.protocol)
    assert values(run, "pyramid_modified") == before


def group(name, *clusters):
    person = Person(stage("groups"), name)
    while (task := person.post())["state"] == "task":
        answer = {"clusters": [{"answers": list(texts)} for texts in clusters]}
        person.post(lease=task["lease"], answer=answer)


@pytest.fixture
def collected(make_stage, run):
    first = make_stage(2, per_item=3, then=CHAIN)
    for text in ("tea", "coffee", "soup"):
        Person(first, text).finish(text)
    run("advance", "study", "groups")
    return first


@pytest.fixture
def matched(collected, run, write):
    group("one", ["tea", "coffee"], ["soup"]), group("two", ["tea"], ["coffee", "soup"])
    run("outputs", "study", write("gpt.csv", "item,answer\nq1,cocoa\nq2,cocoa\n"))
    run("advance", "study", "matches")
    person = Person(stage("matches"), "matcher")
    while (task := person.post())["state"] == "task":
        [key] = [x["key"] for x in task["shown"]["clusters"] if "tea" in x["answers"]]
        person.post(lease=task["lease"], answer={"matches": {"cocoa": key}})
    return collected


def test_a_clusterers_exclusion_takes_their_clusters_out_of_the_scores(matched, run):
    both = values(run, "kl")["gpt"]
    exclude("one")
    only_two = values(run, "kl")["gpt"]
    exclusions.undo(Exclusion.objects.get())
    exclude("two")
    only_one = values(run, "kl")["gpt"]
    # Cocoa is with the larger cluster for the first, and with the smaller for the second.
    assert only_one < only_two
    assert both == pytest.approx((only_one + only_two) / 2)


def test_a_withdrawn_item_leaves_every_later_stage_and_comes_back(matched, run):
    def questions_in_agreement():
        return run("report", "study", "--json").result("adjusted_rand")["n"]

    withdraw_items.withdraw(item := matched.items.get(key="q1"), "Unclear")
    assert questions_in_agreement() == 1
    assert [stage(key).item_count for key in ("groups", "matches")] == [1, 2]
    withdraw_items.restore(item)
    assert questions_in_agreement() == 2
    assert [stage(key).item_count for key in ("groups", "matches")] == [2, 4]


def test_a_withdrawn_items_board_is_handed_to_nobody(collected):
    withdraw_items.withdraw(collected.items.get(key="q1"), "Unclear")
    person = Person(stage("groups"), "one")
    assert (task := person.post())["shown"]["question"] == "Question 2?"
    assert person.post(lease=task["lease"], skip=True)["state"] == "done"


def test_answers_that_somebody_took_back_leave_the_boards_that_nobody_has_begun(make_stage, run):
    first = make_stage(1, per_item=2, then=CHAIN)
    Person(first, "a").finish("tea"), (leaver := Person(first, "b")).finish("my secret")
    run("advance", "study", "groups")
    leaver.post(withdraw=True, remove_answers=True)
    do_jobs()
    assert Person(stage("groups"), "c").post()["shown"]["answers"] == [{"text": "tea", "count": 1}]


def test_matches_of_a_removed_system_are_not_asked_for(matched):
    remove_system(matched.systems.get())
    assert set(stage("matches").items.values_list("state", flat=True)) == {"orphaned"}


@pytest.mark.method("preferences")
def test_votes_on_a_replaced_output_stop_counting(db, run, write):
    def load(text):
        write("o.csv", f"input,system,output\nWhy?,a,{text}\nWhy?,b,No.\nHow?,a,So.\nHow?,b,Eh.\n")
        stages = [{"key": "o", "type": "outputs", "items": "o.csv"}]
        stages.append({"key": "pairs", "type": "pairwise", "per_item": 1})
        run("load", write("s.yaml", json.dumps({"study": "study", "stages": stages})), "--open")

    def votes():
        return run("report", "study", "--json").result("rating", "a")["n"]

    load("Yes.")
    person = Person(stage("pairs"), "voter")
    while (task := person.post())["state"] == "task":
        choices = {task["shown"]["criteria"][0]["key"]: "left"}
        person.post(lease=task["lease"], answer={"choices": choices})
    assert votes() == 2
    load("Perhaps.")
    assert votes() == 1
    load("Yes.")
    assert (votes(), Item.objects.filter(stage__key="pairs", state="active").count()) == (2, 2)


def test_undoing_an_exclusion_takes_back_a_place_that_is_only_held(make_form):
    first = make_form(1, per_item=1)
    Person(first, "a").rate()
    exclude("a")
    task = (holder := Person(first, "b")).post()
    assert exclusions.undo(Exclusion.objects.get()) == (1, 0)
    holder.post(lease=task["lease"], answer={"score": 2})
    assert (statuses(), first.round.tasks.get().places) == (["counted", "surplus"], 0)


def test_a_surplus_answer_takes_the_place_that_an_exclusion_frees(make_form):
    first = make_form(1, per_item=1)
    Person(first, "a").rate()
    exclude("a")
    Person(first, "b").rate()
    assert exclusions.undo(Exclusion.objects.get()) == (0, 1)
    exclude("b")
    assert (statuses(), first.round.tasks.get().places) == (["counted", "excluded"], 0)


def test_the_first_releases_export_verifies_with_both_values(two_pyramids, run, tmp_path):
    """It went on counting the votes on an excluded builder's pyramid."""
    before = run("report", "study", "--json").json["results"]
    exclude("one")
    run("export", "study", "--out", old := tmp_path / "old")

    def as_it_was(results):
        of_pyramids = [row for row in results["results"] if row["stage"] == "pyramids"]
        results["results"] = of_pyramids + [row for row in before if row["stage"] == "lite"]

    def revive(field, value):
        return lambda rows: [row.update({field: value}) for row in rows if row["stage"] == "lite"]

    rewrite(old, "results.json", as_it_was)
    rewrite(old, "items.jsonl", revive("state", "active"))
    rewrite(old, "judgements.jsonl", revive("status", "counted"))
    with pytest.raises(InputError, match=r"lite_pyramid · good: value is 0\.53"):
        run("verify", old)

    manifest = document(old, "manifest.json")
    manifest["versions"]["manyvoices"] = "0.1.0"
    (old / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    [line] = [x for x in run("verify", old).out.splitlines() if "lite_pyramid · good:" in x]
    assert line.startswith("The method was corrected")
    assert "0.533333333 in the export, and 0.666666667 from its data" in line
