"""Keys, names and sets of options, from the builder to the export."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.lead_actions.system_outputs import add_outputs
from annotation.models import Stage
from annotation.stages.lifecycle import set_gold, settings_of
from annotation.studyfile import recipes
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.tables.label_sets import join_labels, split_labels
from tests.support.pages import edit
from tests.support.studies import Person

BUILDER = "/studies/study/stages/form/"
QUESTIONS = [
    {"key": "tone", "kind": "choice", "prompt": "Which tone?", "options": ["neg", "pos"]},
    {"key": "tags", "kind": "choices", "options": ["a|b", "c"]},
    {"key": "order", "kind": "rank", "options": ["x", "y"]},
]
ANSWER = {"tone": "neg", "tags": ["a|b", "c"], "order": ["y", "x"]}


@pytest.fixture
def exported(run, tmp_path):
    def exported(table, *columns):
        if not (out := tmp_path / "out").exists():
            run("export", "study", "--data-only", "--out", out)
        rows = map(json.loads, (out / f"{table}.jsonl").read_bytes().splitlines())
        return [tuple(row[x] for x in columns) for row in rows]

    return exported


@given(st.lists(st.text('ab| "[],\\', min_size=1), max_size=4))
def test_any_set_of_labels_is_read_back_as_written(labels):
    assert split_labels(join_labels(labels)) == labels


def test_plain_sets_are_joined_by_a_bar_and_known_labels_may_hold_one():
    assert join_labels(["a", "b"]) == "a|b"
    assert split_labels("A|b | c", ["a|b", "c"]) == ["A|b", "c"]
    assert split_labels("a|b", ["a", "b", "a|b"]) == ["a", "b"]


def test_pages_and_tables_have_todays_names_beside_the_keys(make_form, lead, client, exported):
    stage = make_form(1, questions=QUESTIONS)
    Person(stage, "a").give(**ANSWER)

    def rename(values):
        tone, _, order = values["questions"]
        tone["prompt"], tone["options"][0]["label"] = "Tone?", "Negative"
        order["options"][1]["label"] = "Refund"

    edit(client, stage, rename)
    [(_, said)] = client.get("/studies/study/judgements/").context["rows"]
    assert said == [("Tone?", "Negative"), ("tags", "a|b, c"), ("order", "1. Refund, 2. x")]
    expected = [
        ("", "", "neg", "Negative"),
        ("", "", '["a|b", "c"]', '["a|b", "c"]'),
        ("y", "Refund", "1", "place 1"),
        ("x", "x", "2", "place 2"),
    ]
    assert exported("codings", "unit", "unit_name", "value", "value_name") == expected
    assert exported("final_labels", "unit", "unit_name", "label", "label_name") == expected
    shares = exported("distributions", "value", "value_name")
    assert shares[:3] == [("neg", "Negative"), ("a|b", "a|b"), ("c", "c")]


def test_a_known_item_can_ask_for_an_option_with_a_bar(make_form, write):
    write("known.csv", "id,use,text,gold_tags\nk,gold,Known,a|b|c\n")
    stage = make_form(1, questions=QUESTIONS, known="known.csv")
    assert stage.items.get(key="k").expected["gold"] == {"tags": {"": [["a|b", "c"]]}}


def retype(client, meanwhile=lambda: None):
    """Does what the builder's script does when the first question and option are typed over."""
    editor = client.get(BUILDER).context["editor"]
    tone, _, order = editor["values"]["questions"]
    tone |= {"key": "urgent", "prompt": "Urgent?"}
    tone["options"][0] |= {"key": "Now", "label": "Now"}
    order["options"][0] |= {"key": "Refund", "label": "Refund"}
    order["when"] = {"question": "urgent", "is": ["Now"]}
    changes = [
        {"old": "tone", "new": "urgent", "options": {"neg": "Now"}},
        {"old": "order", "new": "order", "options": {"x": "Refund"}},
    ]
    meanwhile()
    body = {"values": editor["values"], "base": editor["base"], "key_changes": changes}
    reply = client.post(BUILDER, json.dumps(body | {"then": "save"}), "application/json")
    assert reply.json()["faults"] == []
    return Stage.objects.get()


@pytest.mark.parametrize("opened", [False, True])
def test_what_refers_to_a_key_follows_it(make_form, write, lead, client, opened):
    write("known.csv", "id,use,text,gold_tone,gold_order\nk,gold,Known,neg,y|x\n")
    write("hints.csv", "item,question,answer\ni1,tone,neg\n")
    keys = {"known": "known.csv", "simulation": "hints.csv"}
    stage = make_form(1, opened=opened, questions=QUESTIONS, **keys)
    set_gold(stage, "tone", {"i1": "NEG"})
    add_outputs(stage.study, Source("m.csv", b"item,tone\ni1,neg\n"), ProgressReporter(), "model")
    stage = retype(client)
    right = {"urgent": {"": ["Now"]}, "order": {"y": [1], "Refund": [2]}}
    assert stage.items.get(key="k").expected["gold"] == right
    assert stage.gold == {"urgent": {"i1": "Now"}}
    assert stage.systems.get().outputs == {"i1": {"urgent": {"counts": {"Now": 1}}}}
    assert [(x["question"], x["answer"]) for x in stage.simulation["i1"]] == [("urgent", "Now")]
    assert {x.settings["questions"][0]["key"] for x in stage.protocols.all()} == {"urgent"}


def test_keys_stay_if_somebody_answers_while_the_builder_is_open(make_form, lead, client):
    stage = make_form(1, questions=QUESTIONS)
    stage = retype(client, lambda: Person(stage, "a").give(**ANSWER))
    tone, _, order = stage.task_type.settings.questions
    assert (tone.key, tone.prompt, tone.categories["neg"]) == ("tone", "Urgent?", "Now")
    assert (order.when.question, order.when.values) == ("tone", ["neg"])


def test_a_gold_column_of_the_items_holds_its_questions_keys(make_form, lead, client):
    make_form("id,text,gold tone\n1,One,neg\n", questions=QUESTIONS)
    assert client.get(BUILDER).context["editor"]["pinned"] == ["tone"]


@pytest.mark.parametrize("recipe", recipes.names())
@pytest.mark.slow
def test_a_cleared_setting_is_refused_or_saved_as_cleared(lead, client, recipe):
    client.post("/new/", {"title": "Mine", "recipe": recipe})
    for stage in (x for x in Stage.objects.all() if not x.asks_nobody):
        editor = client.get(f"/studies/mine/stages/{stage.key}/").context["editor"]
        declared = editor["common"]["properties"] | editor["own"]["properties"]
        for name, schema in declared.items():
            kind = schema.get("anyOf", [schema])[0].get("type")
            if kind not in ("integer", "number", "string") or "enum" in schema:
                continue
            blank = {name: "" if kind == "string" else None}
            faults = edit(client, stage, lambda x, blank=blank: x.update(blank))["faults"]
            # Some settings are not stored while they are empty.
            saved = blank | settings_of(Stage.objects.get(pk=stage.pk))
            assert faults or saved[name] == blank[name], name


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"per_item": None}, "This is needed."),
        ({"gold_rate": None}, "This is needed."),
        ({"per_annotator": "1.000"}, "Do you mean 1000 or 1? Type it that way."),
    ],
)
def test_the_builder_saves_nothing_in_place_of_what_was_typed(
    make_form, lead, client, change, cause
):
    faults = edit(client, make_form(per_item=7), lambda x: x.update(change))["faults"]
    assert faults == [{"at": list(change), "cause": cause}]
    assert Stage.objects.get().round.per_item == 7


def test_agree_reads_a_label_with_a_bar_as_one(run, write):
    def alpha(first, second):
        labels = [first, second, first, first, "c", "c"]
        rows = [{"item": n // 2, "annotator": n % 2, "label": x} for n, x in enumerate(labels)]
        table = write("table.json", json.dumps(rows))
        results = run("agree", table, "--level", "set", "--json").json["results"]
        return [x["value"] for x in results]

    assert alpha('["a|b"]', '["a|b", "c"]') == alpha("ab", "ab|c") != alpha("a|b", "a|b|c")


def test_the_papers_tables_name_a_ranked_option_as_it_is_now(
    make_form, lead, client, run, tmp_path
):
    stage = make_form(2, questions=QUESTIONS)
    for name in "aabb":
        Person(stage, name).give(**ANSWER)
    edit(client, stage, lambda x: x["questions"][2]["options"][1].update(label="Refund"))
    run("export", "study", "--out", out := tmp_path / "out")
    assert any("Refund &" in path.read_text("utf-8") for path in out.rglob("*.tex"))
