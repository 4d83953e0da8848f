import pytest

from annotation.models import Judgement, Stage, System
from manyvoices.errors import InputError
from projects.models import Study
from tests.support.studies import BOILED, CLUSTERS, Person, reference


@pytest.fixture
def ingest(db, run, write):
    return lambda content, *x: run("ingest", write("in.jsonl", content), "--study", "study", *x)


@pytest.mark.method("commonsense")
def test_every_answer_becomes_a_judgement_as_typed_and_only_once(ingest):
    for _ in range(2):
        stages = ingest(reference(), "--json").json["stages"]
    assert [(x["key"], x["items"]) for x in stages] == [
        ("answers", 1),
        ("groups", 1),
        ("matches", 0),
    ]
    answers = Judgement.objects.filter(item__stage__key="answers", annotator=None)
    assert answers.count() == sum(BOILED.values())
    assert answers.filter(answer={"answers": ["Make  Tea"]}).count() == 1
    assert Judgement.objects.filter(item__stage__key="groups").count() == 1


@pytest.mark.method("commonsense")
def test_other_clusters_of_the_same_answers_add_a_clusterer(ingest, run):
    ingest(reference())
    ingest(reference(clusters={"a": ["make tea"], "b": ["for tea", "cook pasta", "kill germs"]}))
    assert 0 < run("report", "study", "--json").result("adjusted_rand")["value"] < 1


@pytest.mark.method("commonsense")
def test_other_answers_to_a_known_question_are_refused(ingest):
    ingest(reference())
    before = Judgement.objects.count()
    with pytest.raises(InputError, match="already has other answers for 'q1'"):
        ingest(reference(key="q2") + reference({**BOILED, "soup": 1}))
    assert Judgement.objects.count() == before


def test_imported_answers_fill_places_of_a_live_stage(ingest, make_stage):
    stage = make_stage(per_item=sum(BOILED.values()) + 1)
    with pytest.raises(InputError, match="other questions under the ids 'q1'"):
        ingest(reference(clusters=None))
    ingest(reference(clusters=None).replace("They boiled the water. Why?", "question 1?"))
    assert [len(Person(stage, name).finish()) for name in "ab"] == [1, 0]


@pytest.mark.method("commonsense")
def test_automatic_clusters_are_a_models_and_take_no_persons_place(ingest, run):
    assert "0 judgements, 1 model-labelled" in ingest(reference(clustering="automatic")).out
    ingest(reference(clusters={"a": ["make tea"], "b": ["for tea"]}, clustering="automatic"))
    assert "adjusted_rand" not in run("report", "study").out
    assert (
        "clusters:automatic" in run("report", "study", "--json").result("kl_baseline")["signature"]
    )
    assert Judgement.objects.filter(item__stage__key="groups", annotator__kind="model").count() == 2
    run("advance", "study", "groups")
    assert Person(Stage.objects.get(key="groups"), "a").post()["state"] == "task"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,answer\na,b\n", "line 1, column 1: is not valid JSON"),
        (reference() + '{"metadata": {"id": "q2"}}', "line 2: 'answers' is missing"),
        (reference() * 2, "line 2: the id 'q1' was used before"),
        (reference({"tea": -1}), "line 1: the count of 'tea' is -1"),
        (reference({"tea": 1.5}), "whole number"),
        (reference(key=" "), "metadata.id is missing"),
        (reference()[:-20], "line 1, column .* not valid JSON"),
    ],
    ids=range(7),
)
def test_a_faulty_file_makes_no_study(ingest, content, message):
    with pytest.raises(InputError, match=f"in.jsonl.*{message}"):
        ingest(content)
    assert not Study.objects.exists()


@pytest.mark.method("commonsense")
def test_dirty_clusters_load_with_a_warning_for_each_kind_of_fault(ingest):
    dirty = {"q1.0": ["make tea", "for tea", "ghost"], "q1.1": ["FOR TEA", "cook pasta"]}
    warnings = ingest(reference(clusters=dirty)).err
    for fault in ("two clusters keep the last", "not among the raw", "in no cluster"):
        assert fault in warnings
    answer = Judgement.objects.get(item__stage__key="groups").answer
    assert [x["answers"] for x in answer["clusters"]] == [["make tea"], ["cook pasta", "for tea"]]
    assert answer["discarded"] == ["kill germs"]


@pytest.mark.method("commonsense")
def test_outputs_are_named_by_option_column_or_file_and_replaced_only_on_request(
    ingest, run, write
):
    ingest(reference())
    lists = write("gpt.v2.json", '{"q1": ["tea"], "elsewhere": ["x"]}')
    assert "'elsewhere'" in run("outputs", "study", lists).err
    run("outputs", "study", lists)
    run("outputs", "study", lists, "--system", "named")
    run("outputs", "study", write("t.csv", "system,item,answer\na,q1,x\nb,q1,y\n"))
    assert list(System.objects.values_list("name", flat=True)) == ["gpt.v2", "named", "a", "b"]

    other = write("a.csv", "item,answer\nq1,z\n")
    with pytest.raises(InputError, match="'a' already has other outputs"):
        run("outputs", "study", other)
    run("outputs", "study", other, "--replace")
    assert System.objects.get(name="a").outputs["q1"][0]["answer"] == "z"


@pytest.mark.method("commonsense")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,answer\nq9,tea\n", "none of the ids"),
        ("item,answer,cluster\nq1,tea,q1.7\n", f"no cluster 'q1.7'.*'{next(iter(CLUSTERS))}'"),
        ("item,answer,count\nq1,tea,2\nq1,x,lots\n", "row 3: the count 'lots' is not a number"),
        ("item,answer,count\nq1,tea,-2\n", "row 2: the count '-2' must be"),
        ("id,text\nq1,tea\n", "no column 'answer' or .* Found 'id', 'text'"),
        ('{"q1": ["tea"], "q2": "tea"}', "'q2' needs a list"),
    ],
    ids=range(6),
)
def test_faulty_outputs_add_no_system(ingest, run, write, content, message):
    ingest(reference())
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        run("outputs", "study", write("bad.csv", content))
    assert not System.objects.exists()
