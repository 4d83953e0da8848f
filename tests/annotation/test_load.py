import pytest
from django.apps import apps

from annotation.models import Item, Stage, System
from annotation.stages import items
from manyvoices.errors import InputError
from projects.models import Study
from tests.support.studies import Person

STUDY = """\
study: boiling
title: Why boil water?
stages:
  - key: answers
    type: collect
    items: questions.csv
    per_item: 3
  - {key: groups, type: cluster, from: answers, per_item: 2}
  - {key: matches, type: match, from: groups, per_item: 1}
"""
QUESTIONS = "id,question\n007,Why?\n7,Who?\n"


@pytest.fixture
def load(db, run, write):
    def load(study=STUDY, questions=QUESTIONS, *options):
        write("questions.csv", questions)
        return run("load", write("study.yaml", study), "--json", *options)

    return load


def everything():
    return {model: list(model.objects.order_by("pk").values()) for model in apps.get_models()}


@pytest.mark.method("commonsense")
def test_load_prints_the_stages_and_opens_only_those_with_items(load):
    printed = load(STUDY, QUESTIONS, "--open").json
    assert printed["study"] == "boiling"
    assert [(x["key"], x["type"], x["items"]) for x in printed["stages"]] == [
        ("answers", "collect", 2),
        ("groups", "cluster", 0),
        ("matches", "match", 0),
    ]
    assert all(x["join_path"].endswith("/") for x in printed["stages"])
    assert [stage.state for stage in Stage.objects.all()] == ["open", "draft", "draft"]


@pytest.mark.method("commonsense")
def test_loading_the_recipe_twice_changes_nothing(db, run, tmp_path):
    run("new", "commonsense", tmp_path / "mine")
    first = run("load", tmp_path / "mine" / "study.yaml", "--open", "--json")
    Person(Stage.objects.first(), "a").finish()
    before = everything()
    assert run("load", tmp_path / "mine" / "study.yaml", "--json") == first
    assert everything() == before


@pytest.mark.method("commonsense")
def test_new_overwrites_nothing_and_suggests_a_recipe(run, write, tmp_path):
    mine = write("study.yaml", "mine")
    with pytest.raises(InputError, match="already exists"):
        run("new", "commonsense", tmp_path)
    assert list(tmp_path.iterdir()) == [mine]
    with pytest.raises(InputError, match="Did you mean 'commonsense'"):
        run("new", "comonsense", tmp_path / "other")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("per_item: 3", "per_iten: 3", "line 7: 'per_iten' .* Did you mean 'per_item'"),
        ("per_item: 3", "max_answer: 3", "line 7: .* Did you mean 'max_answers'"),
        ("title", "titel", "line 2: .* Did you mean 'title'"),
        ("type: collect", "typ: collect", "line 5: .* Did you mean 'type'"),
        ("type: collect", "type: colect", "line 5: .* Did you mean 'collect'"),
        ("per_item: 3", "per_item: many", "line 7: 'per_item' is 'many': .* integer"),
        ("per_item: 3", "per_item: 0", "line 7: .* greater than or equal to 1"),
        ("per_item: 3", "fill: random", "line 7: .*'evenly' or 'one_by_one'"),
        ("per_item: 3", "min_answers: 2", "line 4: min_answers is above"),
        ("per_item: 3", "return_url: javascript:x", "line 7: .* https://"),
        ("per_item: 3", "items: again.csv", "line 7: the key 'items' appears twice"),
        ("    per_item", "\tper_item", "line 7: .* not tabs"),
        ("Why boil", "Why: boil", "line 2: .* quotation marks"),
        ("study: boiling", "study: my study", "line 1: .* cannot be a key"),
        ("study: boiling", "", "the key 'study' is missing"),
        ("questions.csv", "absent.csv", "line 6: .*absent.csv: cannot be read"),
        ("    items: questions.csv\n", "", "line 4: the stage 'answers' needs 'items'"),
        ("from: answers", "from: answer", "line 8: .* Did you mean 'answers'"),
        ("from: groups", "from: answers", "line 9: 'from' must be an earlier cluster stage"),
        ("key: matches", "key: groups", "line 9: two stages have the key"),
        (STUDY, "- a list", "needs the keys study and stages"),
        (STUDY, "study: &a [*a]", "nested too deeply"),
        (STUDY, r'study: "\U00110000"', "escape names no character"),
        (STUDY, "%YAML 1.9\n---\nstudy: a", "no known version"),
        (STUDY, r'"\0": a', "line 1: holds a character that cannot be stored"),
    ],
    ids=range(25),
)
def test_a_mistake_is_reported_with_its_line_and_nothing_is_made(load, old, new, message):
    with pytest.raises(InputError, match=f"study.yaml.*{message}"):
        load(STUDY.replace(old, new))
    assert not Study.objects.exists()


def test_faulty_rows_are_all_listed(load):
    with pytest.raises(InputError) as refusal:
        load(STUDY, "id,question,context,slot\na,Why?\na,Who?\n,Why?\nb,\nc,,He ran.,porpose\n")
    assert [line.split("questions.csv, ")[1] for line in str(refusal.value).splitlines()] == [
        "row 3: the id 'a' is also in row 2.",
        "row 4: the id is empty, or longer than 200 characters.",
        "row 5: needs a question, or else a context and a slot.",
        "row 6: 'porpose' is no slot. Did you mean 'purpose'?",
    ]


@pytest.mark.method("commonsense")
@pytest.mark.parametrize("column", ["context", "sentence"])
def test_a_slot_gives_a_default_question(load, column):
    slots = ("Who", "purpose", "instrument", "time", "location")
    load(STUDY, f"id,{column},slot\n" + "".join(f"{x},He ran.,{x}\n" for x in slots))
    fields = [item.fields for item in Item.objects.order_by("pk")]
    assert [x["question"].split()[0] for x in fields] == ["Who", "Why", "What", "When", "Where"]
    assert {x["context"] for x in fields} == {"He ran."}


@pytest.mark.method("commonsense")
def test_an_edit_replaces_untouched_items_and_raises_the_number_per_item(load):
    load(STUDY, QUESTIONS, "--open")
    load(STUDY.replace("per_item: 3", "per_item: 4"), "id,question\n007,Why not?\nnew,When?\n")
    met = [sorted(Person(Stage.objects.first(), name).finish()) for name in "abcde"]
    assert met == [["When?", "Why not?"]] * 4 + [[]]


@pytest.mark.method("commonsense")
def test_an_item_with_answers_can_be_neither_changed_nor_dropped(load):
    load(STUDY, QUESTIONS, "--open")
    Person(Stage.objects.first(), "a").finish()
    before = everything()
    with pytest.raises(InputError, match="work has begun on '007'"):
        load(STUDY.replace("Why boil", "Retitled"), QUESTIONS.replace("Why", "How"))
    assert "stayed" in load(STUDY, "id,question\n007,Why?\n").err
    assert everything() == before


@pytest.mark.method("commonsense")
def test_a_stage_cannot_change_its_type(load):
    load()
    with pytest.raises(InputError, match=r"line 9: .* another 'type'"):
        load(STUDY.replace("type: match, from: groups", "type: cluster, from: answers"))


@pytest.mark.method("commonsense")
def test_an_interrupted_load_shows_nothing_and_the_next_completes_it(load, monkeypatch):
    load(STUDY, QUESTIONS, "--open")
    many = "id,question\n" + "".join(f"n{n},New?\n" for n in range(items.INSERT_CHUNK + 1))
    real = items._write_items
    with monkeypatch.context() as patch:
        patch.setattr(items, "_write_items", lambda s, c: real(s, c) if len(c) > 1 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load(STUDY, many)
    assert sorted(Person(Stage.objects.first(), "a").finish()) == ["Who?", "Why?"]
    assert load(STUDY, many).json["stages"][0]["items"] == items.INSERT_CHUNK + 3
    assert Item.objects.count() == items.INSERT_CHUNK + 3


@pytest.mark.method("commonsense")
def test_a_load_applies_only_the_files_own_changes_to_systems(load, run, write):
    def systems():
        return {x.name: x.outputs["7"][0]["answer"] for x in System.objects.all()}

    listing = STUDY.replace("per_item: 3", "outputs: listed.csv")
    write("listed.csv", "system,item,answer\na,7,file\nb,7,file\n")
    load(listing)
    run("outputs", "boiling", write("b.csv", "item,answer\n7,command\n"), "--replace")
    write("listed.csv", "system,item,answer\na,7,edited\nb,7,file\n")
    load(listing)
    assert systems() == {"a": "edited", "b": "command"}
    load(STUDY)
    assert systems() == {"b": "command"}
