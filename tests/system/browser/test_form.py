import json

import pytest
from playwright.sync_api import expect

from tests.support.browsing import check, press
from tests.support.pages import HOSTILE, sound


@pytest.fixture
def begin(live, visit, write):
    def begin(rows, questions, phone=False, **keys):
        write("items.json", json.dumps([{"id": n} | row for n, row in enumerate(rows)]))
        stage = {"key": "f", "type": "form", "items": "items.json", "questions": questions, **keys}
        file = write("study.yaml", json.dumps({"study": "study", "stages": [stage]}))
        loaded = json.loads(live.run("load", file, "--open", "--json"))
        page = visit(live.url + loaded["stages"][0]["join_path"], phone=phone)
        expect(page.locator(".ask").first).to_be_visible()
        return page

    return begin


def submitted(page, live):
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("This is your completion code")).to_be_visible()
    return live.judgements()[-1]["answer"]


def test_every_kind_is_answered_by_keys_and_the_draft_survives_a_reload(begin, live, write):
    write("clip.wav", sound())
    options = {"options": [HOSTILE, "b", "c"]}
    questions = [
        {"key": "scale", "kind": "scale", "min": -5, "max": 5, "labels": ["Never", "Always"]},
        {"key": "constructor", "kind": "choice", "prompt": HOSTILE, **options},
        {"key": "hidden", "kind": "text", "when": {"question": "constructor", "is": "b"}},
        {"key": "rank", "kind": "rank", **options},
        {"key": "choices", "kind": "choices", **options},
        {"key": "number", "kind": "number"},
        {"key": "slider", "kind": "scale", "min": 0, "max": 100},
        {"key": "skipped", "kind": "choice", "optional": True, **options},
        {"key": "text", "kind": "text", "long": True},
    ]
    show = ["clip", {"column": "text", "as": "markdown"}]
    page = begin([{"text": f"# Title\n{HOSTILE}", "clip": "clip.wav"}], questions, show=show)
    page.wait_for_function("() => document.querySelector('audio').duration === 1")
    page.keyboard.type("-2" + "1" + "312" + "13\n" + "1,200\n")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("\n\n")
    page.keyboard.type("1\n2")
    page.reload()
    expect(page.get_by_role("textbox", name="text")).to_have_value("1\n2")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("textbox", name="number")).to_be_focused()
    expect(page.get_by_text("Do you mean 1200 or 1,2?")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    check(page)
    page.get_by_role("textbox", name="number").fill("-2,5")
    assert page.locator("main img").count() == 1  # Only the empty one, for zooming.
    assert submitted(page, live) == {
        **{"scale": -2, "constructor": HOSTILE, "rank": ["c", HOSTILE, "b"]},
        **{"choices": [HOSTILE, "c"], "number": -2.5, "slider": 51, "text": "1\n2"},
    }


def test_marks_count_code_points_and_are_redrawn_in_place(begin, live):
    texts = {
        "emoji": ("💩 a cat", ["cat"], [(4, 7)]),
        "joined": ("👨🏻‍🚒 drive trucks", ["trucks"], [(11, 17)]),
        "lines": ("a\r\nb cat", ["cat"], [(4, 7)]),
        "twice": ("a b c", ["a", "c"], [(0, 1), (4, 5)]),
        "composed": ("x Collé y", ["Collé"], [(2, 7)]),
        "decomposed": ("x Colle\u0301 y", ["Colle\u0301"], [(2, 8)]),
        "arabic": ("هذه جملة test قصيرة", ["جملة"], [(4, 8)]),
    }
    questions = [{"key": x, "kind": "spans", "column": x, "options": ["label"]} for x in texts]
    page = begin([{key: each[0] for key, each in texts.items()}], questions, show=[])
    passages = page.get_by_role("application")
    for number, (_, words, _) in enumerate(texts.values()):
        for word in words:
            passages.nth(number).get_by_text(word, exact=True).dblclick()

    page.reload()
    for number, (_, words, _) in enumerate(texts.values()):
        expect(passages.nth(number).locator("mark")).to_have_text(words)
    first, marked = (passages.last.get_by_text(x).bounding_box() for x in ("هذه", "جملة"))
    assert first["x"] > marked["x"]
    answer = submitted(page, live)
    assert {k: [(x["start"], x["end"]) for x in v] for k, v in answer.items()} == {
        key: each[2] for key, each in texts.items()
    }


@pytest.mark.parametrize("phone", [False, True])
def test_marks_are_made_by_tap_drag_and_keys_and_removed(begin, live, phone):
    questions = [{"key": x, "kind": "spans", "options": ["a", "b"]} for x in ("marks", "none")]
    page = begin([{"text": "one two three four"}], questions, phone=phone)
    word = page.get_by_role("application").first.get_by_text
    if phone:
        for text in ("two", "one", "four", "four"):
            word(text).tap()
        page.get_by_role("radio", name="b").first.tap()
        word("two").tap()
        word("three").tap()
    else:
        start, end = word("one").bounding_box(), word("three").bounding_box()
        page.mouse.move(start["x"] + 1, start["y"] + 8)
        page.mouse.down()
        page.mouse.move(end["x"] - 1, end["y"] + 8, steps=3)
        page.mouse.up()
        for key in ("End", "Space", "Space", "Home", "ArrowRight", "Shift+ArrowRight", "2"):
            page.keyboard.press(key)
    press(page, "Remove four")
    page.get_by_label("There is nothing to mark").last.check()
    check(page)
    answer = submitted(page, live)
    assert [(x["text"], x["label"]) for x in answer["marks"]] == [
        ("one two", "a"),
        ("two three", "b"),
    ]
    assert answer["none"] == []
