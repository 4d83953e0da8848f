import json

import pytest

from annotation.lead_actions import advance_stage
from annotation.lead_actions.advance_stage import is_behind
from annotation.lineage import snapshots
from annotation.models import Judgement, Stage
from annotation.stages.items import active_items
from manyvoices.errors import InputError
from projects.models import Annotator
from tests.support.studies import Person, reference

GROUPS = {"key": "groups", "type": "cluster"}


def stage(key):
    return Stage.objects.get(key=key)


def say(answers, *texts):
    for text in texts:
        Person(answers, None).finish(text)


def test_the_board_pools_equal_answers_and_starts_from_groups_by_meaning(make_stage, run, model):
    say(make_stage(then=[GROUPS]), "Doctor", "doctor", "doctor ", "doctor", "a physician", "pizza")
    run("advance", "study", "groups")
    shown = Person(stage("groups"), "c").post()["shown"]
    assert shown["answers"][0] == {"text": "doctor", "count": 4}
    assert shown["groups"] == [["doctor", "a physician"], ["pizza"]]
    assert active_items(stage("groups")).get().private == {"pregrouped_by": model.name}


def test_pregrouping_can_be_turned_off(make_stage, run):
    say(make_stage(then=[GROUPS | {"pregroup": False}]), "tea")
    assert not run("advance", "study", "groups").err
    item = active_items(stage("groups")).get()
    assert (item.fields["groups"], item.private) == ([], {"pregrouped_by": None})
    make_stage(then=[GROUPS])
    assert is_behind(stage("groups"))


def test_without_the_model_work_goes_on_and_the_page_says_how_to_supply_it(
    make_stage, run, lead, client
):
    say(make_stage(then=[GROUPS]), "tea")
    assert "MANYVOICES_EMBEDDINGS" in run("advance", "study", "groups").err
    assert Person(stage("groups"), "c").post()["state"] == "task"
    assert active_items(stage("groups")).get().private == {"pregrouped_by": "spelling"}
    assert "set MANYVOICES_EMBEDDINGS to that folder" in client.get("/studies/study/").text


def test_advancing_too_early_or_the_wrong_stage_says_why(make_stage, run):
    make_stage(then=[GROUPS])
    with pytest.raises(InputError, match="no answers to group yet"):
        run("advance", "study", "groups")
    with pytest.raises(InputError, match="Did you mean 'groups'"):
        run("advance", "study", "group")
    with pytest.raises(InputError, match="Did you mean 'study'"):
        run("advance", "studdy", "groups")
    assert stage("groups").state == "draft"


def test_advancing_again_renews_untouched_boards_and_keeps_begun_ones(make_stage, run):
    say(answers := make_stage(items=2, then=[GROUPS]), "tea")
    run("advance", "study", "groups")
    frozen = stage("groups").drawn_from
    begun = Person(stage("groups"), "c").post()["shown"]["question"]
    assert not is_behind(stage("groups"))

    say(answers, "soup")
    assert is_behind(stage("groups"))
    assert len(snapshots.thaw(frozen).judgements) == 2
    assert "left out of 1 question" in run("advance", "study", "groups").err
    sizes = {x.fields["question"]: len(x.fields["answers"]) for x in active_items(stage("groups"))}
    assert (sizes.pop(begun), list(sizes.values())) == (1, [2])
    assert Person(stage("groups"), "d").post()["shown"]["answers"][0]["text"] == "soup"


@pytest.fixture
def add_outputs(db, run, write):
    run("ingest", write("in.jsonl", reference()), "--study", "study")

    def add_outputs(system, *answers):
        run("outputs", "study", write(f"{system}.json", json.dumps({"q1": answers})))
        run("advance", "study", "matches")
        return [
            x["text"] for item in active_items(stage("matches")) for x in item.fields["answers"]
        ]

    return add_outputs


@pytest.mark.method("commonsense")
def test_only_new_answers_are_asked_and_each_once(add_outputs):
    add_outputs("one", "MAKE TEA", "", "spaghetti", "spaghetti")
    assert sorted(add_outputs("two", "spaghetti", "cook pasta", "a bath")) == [
        "a bath",
        "spaghetti",
    ]
    Person(stage("matches"), "m").post()
    assert sorted(add_outputs("three", "A Bath", "soup")) == ["a bath", "soup", "spaghetti"]


@pytest.mark.method("commonsense")
def test_the_nearest_cluster_comes_first_and_system_and_ids_are_hidden(add_outputs, model):
    add_outputs("secret-system", "spaghetti", "disinfect it")
    person = Person(stage("matches"), "m")
    task = person.post()
    assert "secret-system" not in str(task)
    assert "q1" not in str(task)
    nearest = {each["text"]: each["nearest"][0] for each in task["shown"]["answers"]}
    person.post(lease=task["lease"], answer={"matches": nearest})
    assert Judgement.objects.last().answer["matches"] == {
        "spaghetti": "q1.1",
        "disinfect it": "q1.2",
    }
    assert person.post(back=True)["answer"] == {"matches": nearest}


@pytest.mark.method("commonsense")
def test_long_lists_are_cut_into_tasks_of_like_size(add_outputs):
    add_outputs("one", *(f"answer {number}" for number in range(21)))
    assert [len(item.fields["answers"]) for item in active_items(stage("matches"))] == [7, 7, 7]


def test_simulation_fills_every_stage_with_marked_annotators_and_is_repeatable(make_stage, run):
    results = []
    for study in ("one", "two", "visited"):
        answers = make_stage(3, study, [GROUPS | {"per_item": 2}], per_item=12, per_annotator=2)
        if study == "visited":
            Person(answers, "a lead who had a look").post()
        for _ in range(2):
            run("simulate", study)
        judgements = Judgement.objects.filter(item__stage__study__key=study)
        assert judgements.count() == 3 * 12 + 3 * 2
        assert set(judgements.values_list("annotator__kind", "status")) == {
            ("simulated", "counted")
        }
        results.append(run("report", study, "--json").json["results"])
    assert all("annotators:simulated" in row["signature"] for row in results[0])
    assert results[0] == results[1]
    assert all(row["value"] is not None for row in results[0])


@pytest.mark.parametrize("real", ["collected", "imported"])
def test_simulation_refuses_a_study_with_real_judgements(make_stage, run, write, real):
    answers = make_stage()
    if real == "collected":
        say(answers, "tea")
    else:
        run("ingest", write("in.jsonl", reference(clusters=None, key="q2")), "--study", "study")
    with pytest.raises(InputError, match="has real judgements"):
        run("simulate", "study")
    assert not Annotator.objects.filter(kind="simulated").exists()


def test_real_judgements_are_not_brought_into_a_simulated_study(make_stage, run, write):
    make_stage(per_item=1)
    run("simulate", "study")
    with pytest.raises(InputError, match="has simulated judgements"):
        run("ingest", write("in.jsonl", reference(key="q2")), "--study", "study")


@pytest.mark.parametrize(
    ("step", "held_before"), [("compare_items", True), ("change_items", False)]
)
def test_a_board_let_go_or_taken_up_during_an_advance_stays(
    make_stage, run, monkeypatch, step, held_before
):
    say(answers := make_stage(then=[GROUPS]), "tea")
    run("advance", "study", "groups")
    say(answers, "soup")
    board, person = active_items(stage("groups")).get(), Person(stage("groups"), "c")
    if held_before:
        person.post()
    real = getattr(advance_stage, step)

    def meanwhile(*arguments, **options):
        person.post(stop=held_before)
        return real(*arguments, **options)

    monkeypatch.setattr(advance_stage, step, meanwhile)
    run("advance", "study", "groups")
    assert list(stage("groups").items.values_list("pk", "state")) == [(board.pk, "active")]
    person.post(stop=True)
    assert [Person(stage("groups"), name).post()["state"] for name in "de"] == ["task", "wait"]
