import json
from random import Random

import pytest

from annotation.tasktypes.base import InvalidAnswer
from annotation.tasktypes.form.task import FormTask
from manyvoices.errors import InputError
from manyvoices.records import ItemRecord
from tests.support.pages import HOSTILE, picture, sound
from tests.support.studies import Person

ITEM = ItemRecord("i", {"text": "💩 a cat"})
ABC = {"options": ["a", "b", "c"]}
CAT = {"start": 4, "end": 7, "text": "cat"}


def form(*questions):
    return FormTask({"questions": [{"key": f"q{n}"} | x for n, x in enumerate(questions)]})


@pytest.mark.parametrize(
    ("question", "sent", "stored"),
    [
        ({"kind": "scale", "min": 0}, 0, 0),
        ({"kind": "choice", "options": ["007", 7]}, "7", "7"),
        ({"kind": "choices", **ABC}, ["c", "a"], ["a", "c"]),
        ({"kind": "choices", "min": 0, **ABC}, [], []),
        ({"kind": "rank", **ABC}, ["c", "a", "b"], ["c", "a", "b"]),
        ({"kind": "number", "whole": True}, 3.0, 3),
        ({"kind": "number", "max": 0}, -2.5, -2.5),
        ({"kind": "text"}, " 报\n", " 报\n"),
        ({"kind": "spans"}, [CAT], [CAT]),
        ({"kind": "spans", **ABC}, [], []),
    ],
)
def test_each_kind_stores_its_answer_and_can_simulate_one(question, sent, stored):
    kind = form(question)
    assert kind.accept(ITEM, {}, {"q0": sent}) == {"q0": stored}
    for seed in range(20):
        answer = kind.accept(ITEM, {}, kind.simulate(ITEM, {}, {}, Random(seed)))
        assert kind.codings(ITEM, answer)
        assert kind.readable_answer(ITEM, answer)[0][1]


@pytest.mark.parametrize(
    ("question", "faults"),
    [
        ({"kind": "scale", "max": 3}, [0, 4, True, "2", 2.5, [2, 3], None]),
        ({"kind": "choice", **ABC}, ["A", ["a"], {}, 1]),
        ({"kind": "choices", "max": 2, **ABC}, ["a", [], ["a", "a"], ["a", "b", "c"], [["a"]]]),
        ({"kind": "rank", **ABC}, [["a", "b"], ["a", "a", "b"], []]),
        ({"kind": "number", "min": 0, "whole": True}, [-1, 0.5, "1", float("nan"), 10**400, True]),
        ({"kind": "text", "max_length": 3}, ["four", " \n", 3]),
        ({"kind": "spans"}, [[CAT | {"start": 5, "end": 8}], [CAT, CAT], [CAT | {"label": "a"}]]),
        ({"kind": "spans"}, [[{"start": -3, "end": 7, "text": "cat"}], [{"start": 4}], CAT]),
        ({"kind": "spans", **ABC}, [[CAT], [CAT | {"label": "d"}]]),
    ],
)
def test_a_faulty_answer_is_refused_under_its_questions_key(question, faults):
    for fault in faults:
        with pytest.raises(InvalidAnswer, match=r"^q0: "):
            form(question).accept(ITEM, {}, {"q0": fault})


def test_an_optional_question_may_be_absent_null_or_blank():
    kind = form({"kind": "text", "optional": True})
    assert [kind.accept(ITEM, {}, x) for x in ({}, {"q0": None}, {"q0": " "})] == [{}] * 3


def test_a_question_is_needed_exactly_when_its_condition_holds():
    kind = form(
        {"kind": "scale"},
        {"kind": "choices", "when": {"question": "q0", "is": [1, 2]}, **ABC},
        {"kind": "text", "when": {"question": "q1", "is": "c"}},
    )
    for good in ({"q0": 3}, {"q0": 1, "q1": ["a"]}, {"q0": 2, "q1": ["a", "c"], "q2": "x"}):
        assert kind.accept(ITEM, {}, good) == good
    for bad, error in (({"q0": 1}, "q1: This needs"), ({"q0": 3, "q2": "x"}, "q2: Not asked")):
        with pytest.raises(InvalidAnswer, match=error):
            kind.accept(ITEM, {}, bad)


def test_shuffled_options_keep_a_fixed_one_in_place_and_their_order_on_a_reload(make_form):
    options = [*"abcde", {"label": "other", "fixed": True}]
    question = {"key": "q", "kind": "choice", "shuffle": True, "options": options}
    stage = make_form(1, per_item=6, questions=[question])

    def order(person):
        return tuple(x["key"] for x in person.post()["shown"]["questions"][0]["options"])

    people = [Person(stage, None) for _ in range(6)]
    orders = list(map(order, people))
    assert orders == list(map(order, people))
    assert (len(set(orders)) > 1, {each[-1] for each in orders}) == (True, {"other"})


def test_an_item_shows_its_files_and_text_and_nothing_private(make_form, write):
    write("ads/system-b.html", picture())
    write("voice.wav", sound())
    table = "ID,Image,Clip,Text,Notes,Gold\n"
    table += f"hidden-id,ads/system-b.html,voice.wav,0,**a** {HOSTILE},gold\n"
    show = ["image", "Clip", "text", {"column": "notes", "as": "markdown", "label": "Notes"}]
    person = Person(make_form(table, show=show), "a")
    task = person.post()
    image, clip, text, notes = task["shown"]["fields"]
    assert (text["text"], notes["html"][:30]) == ("0", "<p><strong>a</strong> &lt;img ")
    assert not any(word in json.dumps(task) for word in ("hidden-id", "system-b", "gold", "voice"))

    served = person.client.get(image["url"])
    assert (served["Content-Type"], served["X-Content-Type-Options"]) == ("image/png", "nosniff")
    assert "sandbox" in served["Content-Security-Policy"]
    assert b"".join(served.streaming_content) == picture()
    part = person.client.get(clip["url"], headers={"Range": "bytes=8-11"})
    assert (part.status_code, part.content, part["Content-Type"]) == (206, b"WAVE", "audio/wav")
    assert person.client.get(clip["url"], headers={"Range": "bytes=99999-"}).status_code == 416

    elsewhere = Person(make_form(study="other"), "a")
    assert elsewhere.client.get(image["url"]).status_code == 404
    assert (
        elsewhere.client.get(image["url"].replace(person.path, elsewhere.path)).status_code == 404
    )


def test_offsets_count_the_text_as_imported_and_as_exported(make_form, run, tmp_path):
    stage = make_form('id,text\r\n007,"a\r\nb cat"\r\n', questions=[{"key": "q", "kind": "spans"}])
    Person(stage, "a").give(q=[CAT])
    run("export", "study", "--data-only", "--out", tmp_path := tmp_path / "out")
    item = json.loads((tmp_path / "items.jsonl").read_text("utf-8"))
    assert (item["item"], item["fields"]["text"][4:7]) == ("007", "cat")
    assert item["offsets"] == "code points"


def test_every_faulty_row_is_listed_and_nothing_is_imported(make_form, write, tmp_path):
    write("a.png", picture())
    write("b.png", "<svg><script/></svg>")
    write("../outside.png", picture())
    cells = [
        "a.png",
        "a.png",
        "gone.png",
        "b.png",
        "../outside.png",
        "http://127.0.0.1:9/a.png",
        "",
    ]
    table = "id,image\n" + "".join(f"{max(n, 1)},{x}\n" for n, x in enumerate(cells))
    with pytest.raises(InputError) as raised:
        make_form(table, show=["image"])
    causes = ["also in row 2", "is not in", "SVG", "leads out", "web address", "nothing to show"]
    for row, (line, cause) in enumerate(
        zip(str(raised.value).splitlines(), causes, strict=True), 3
    ):
        assert f"items.csv, row {row}: " in line
        assert cause in line
    assert not (tmp_path / "storage").exists()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("{key: a, kind: scael}", "'scael' is no kind. Did you mean 'scale'"),
        ("{key: a}", "the key 'kind' is missing"),
        ("{key: a, kind: choice, option: [x, y]}", "'option' is not a key here. Did you mean 'opt"),
        ("{key: a, kind: choice, options: [x, x]}", "two options have the label 'x'"),
        ("{key: a, kind: scale, min: 3, max: 1}", "a scale needs 2 to 101 points"),
        ("{key: a, kind: scale, max: 4, labels: [x, y, z]}", "a label for each point"),
        ("{key: a, kind: scale, labels: [x, y, z: very]}", "a label must be text"),
        ("{key: a, kind: spans, column: ' '}", "cannot be empty"),
        ("{key: a, kind: scale, max: many}", "'max' is 'many'"),
        ("{key: first, kind: text}", "two questions have the key 'first'"),
        ("{key: a, kind: text, when: {question: a}}", "'a' is not an earlier question"),
        ("{key: a, kind: text, when: {question: first, is: 9}}", "'first' has no answer '9'"),
    ],
)
def test_a_faulty_question_is_reported_at_its_line(db, run, write, question, message):
    head = "study: s\nstages:\n- key: f\n  type: form\n  questions:\n  - {key: first, kind: scale}"
    with pytest.raises(InputError, match=f"study.yaml, line 7: .*{message}"):
        run("load", write("study.yaml", f"{head}\n  - {question}\n"))


def test_a_column_to_show_that_is_missing_is_named_with_those_found(make_form):
    with pytest.raises(InputError, match=r"no column 'picture'\. Found 'id', 'text'"):
        make_form(show=["picture", "text"])
