import json

import pytest

from annotation.model_annotators import run_setup, runs
from annotation.model_annotators.run_job import execute_run
from annotation.models import Stage
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from tests.support.chat import chat_server
from tests.support.pages import HOSTILE, add_through_pages, do_jobs, edit, upload
from tests.support.studies import Person

STUDY = "/studies/study/"
ITEMS = "id,group,question,text,gold\n" + "".join(
    f"key{x}-{n},pair{x},Secret {x}{n},{x}{n},{gold}\n"
    for x in "abc"
    for n, gold in ((1, "Yes"), (2, "n"))
)
OPTIONS = [{"key": "y", "label": "Yes"}, {"key": "n", "label": "No"}]
QUESTIONS = [{"key": "fits", "kind": "choice", "options": OPTIONS}]
RIGHT = {f"{x}{n}": gold for x in "abc" for n, gold in ((1, "y"), (2, "n"))}


@pytest.fixture
def twins(make_form):
    def twins(table=ITEMS, **keys):
        return make_form(table, **{"show": ["question", "text"], "questions": QUESTIONS} | keys)

    return twins


def answer(stage, name, **instead):
    """Gives the right answers but for these. Returns all that the browser got."""
    person = Person(stage, name)
    got = [person.post()]
    while got[-1]["state"] == "task":
        said = (RIGHT | instead)[got[-1]["shown"]["fields"][-1]["text"]]
        got.append(person.post(lease=got[-1]["lease"], answer={"fits": said}))
    return person.page.text + json.dumps(got)


def test_people_and_systems_are_scored_on_groups_beside_chance(twins, run, write, lead, client):
    stage = twins(per_item=2)
    rows = "".join(f"{HOSTILE},key{x}-{n},yes\n" for x in "ab" for n in (1, 2))
    run("outputs", "study", write("o.csv", f"system,item,fits\n{rows}"))
    early = run("report", "study", "--json")
    assert early.result("item_accuracy", HOSTILE)["value"] == pytest.approx(2 / 6)
    assert "answered in full" in early.result("group_accuracy")["reason"]
    assert "See the scores beside chance" in client.get(f"{STUDY}systems/").text

    answer(stage, "one", a1="n", a2="y", b2="y")
    answer(stage, "two", b2="y")
    report = run("report", "study", "--json")
    expected = {"group_accuracy": (1 / 4 + 0 + 1) / 3, "group_accuracy_baseline": 1 / 4}
    expected["positive_f1"] = ((1 + 2 / 3) / 4 + 2 / 3 + 1) / 3
    assert {x: report.result(x)["value"] for x in expected} == pytest.approx(expected)
    assert report.result("group_accuracy", HOSTILE)["value"] == 0
    page = client.get(f"{STUDY}results/").text
    assert "2 unanswered items counted as wrong" in page
    assert HOSTILE not in page
    assert "Chance" in client.get(f"{STUDY}results/form/chart.svg?name=grouped-fits").text

    stage.round.judgements.update(status="excluded")
    for name, said in {"x": "n", "y": "y", "z": "y"}.items():
        answer(twins(per_item=5), name, a1=said)
    report = run("report", "study", "--json")
    assert report.result("group_accuracy_ceiling")["value"] == 1
    assert report.result("group_accuracy")["value"] == pytest.approx(8 / 9)


def test_groups_that_are_small_or_lack_a_gold_are_left_out(twins, run, lead, client):
    table = ITEMS.replace("a1,Yes", "a1,perhaps").replace("group", "Twin") + "d,,Q,d,y\n"
    for size, groups in ((1, 3), (2, 2)):
        twins(table, group_column="TWIN", min_group_size=size)
        assert run("report", "study", "--json").result("group_accuracy_baseline")["n"] == groups
    page = client.get(f"{STUDY}results/").text
    for note in ("not options: &#x27;perhaps", "1 group of under 2", "1 group with a right answer"):
        assert note in page


def test_a_round_from_the_page_hides_the_question_and_the_ids(twins, run, lead, client):
    source = twins(per_item=1, contact="the lab")
    assert "Secret" in answer(source, "reader")
    assert "Add an answer-only round" in client.get(STUDY).text
    for hide in ([], ["question", "text"], ["gold"]):
        page = client.post(f"{STUDY}stages/form/answer-only/", {"hide": hide}, follow=True)
        assert "Choose the columns to hide" in page.text
    client.post(f"{STUDY}stages/form/answer-only/", {"hide": "question"})
    do_jobs()
    client.post(f"{STUDY}stages/answer-only/advance/")
    stage = Stage.objects.get(key="answer-only")
    assert stage.terms.contact == "the lab"
    assert stage.completion_code != source.completion_code
    assert '"ineligible"' in answer(stage, "reader")

    got = [answer(stage, str(n), **{"c1": "n", "c2": "y"} if n % 2 else {}) for n in range(5)]
    asked = []
    with chat_server(lambda body: asked.append(body) or {"fits": "Yes"}) as server:
        labelled = runs.create(stage, run_setup.run_options(stage, server.connect(), "all"))
        execute_run(labelled, ProgressReporter())
    for sent in (*got, json.dumps(asked)):
        assert "a1" in sent
        assert not [x for x in ("Secret", "keya", "paira") if x in sent]

    report = run("report", "study", "--json")
    assert report.result("answer_only_accuracy")["value"] == pytest.approx(26 / 30)
    assert report.result("p_answer_only")["value"] == pytest.approx(1 / 8, abs=0.04)
    assert report.result("answer_only_accuracy", labelled.annotator.pseudonym)["value"] == 0.5
    assert report.result("group_accuracy", labelled.annotator.pseudonym)["value"] == 0
    assert "On <b>4</b> of 6 items" in client.get(f"{STUDY}results/?section=answer-only").text
    listed = client.get(f"{STUDY}results/answer-only/giveaways.csv").text.splitlines()
    assert [x.split(",")[1] for x in listed[1:]] == ["keya-1", "keya-2", "keyb-1", "keyb-2"]


def test_answers_given_in_sight_of_the_question_are_not_answer_only(twins, run, lead, client):
    answer(stage := twins(), "reader")
    refused = edit(client, stage, lambda x: x.update(hide="Question"))
    assert "both hidden and shown" in refused["faults"][0]["cause"]
    assert edit(client, stage, lambda x: x.update(hide="Question", show=["text"]))["faults"] == []
    assert run("report", "study", "--json").result("answer_only_accuracy")["n"] == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"hide": "qestion"}, "no column 'qestion' to hide"),
        ({"group_column": "twin"}, "no column 'twin'"),
        ({"hide": "gold", "questions": [{"key": "q", "kind": "text"}]}, "kind 'choice'"),
    ],
)
def test_a_mistake_in_the_study_file_is_named(twins, keys, cause):
    with pytest.raises(InputError, match=cause):
        twins(**keys)


def test_the_recipes_round_takes_a_leads_own_items(lead, client):
    path = client.post("/new/", {"title": "Study", "recipe": "twins"}).url
    add_through_pages(client, path, upload("t.csv", ITEMS))
    client.post(f"{STUDY}stages/twins/answer-only/", {"hide": "question"})
    do_jobs()
    first, second = Stage.objects.all()
    assert (first.task_type.settings.min_group_size, second.item_count) == (2, 6)
    assert second.task_type.columns == ("text",)

    path = f"{STUDY}stages/answer-only/add/"
    preview = client.post(path, {"upload": upload("t.csv", ITEMS), "replace": ""}, follow=True)
    roles = {field: role for field, _, role, _ in preview.context["columns"]}
    client.post(preview.request["PATH_INFO"], roles)
    do_jobs()
    assert Stage.objects.last().task_type.columns == ("text",)
