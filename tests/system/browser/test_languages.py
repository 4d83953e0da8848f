"""Pages from right to left, and keyboards of other scripts."""

import json

import pytest
from playwright.sync_api import expect

from annotation.languages import Language
from annotation.models import Judgement, Stage
from annotation.stages.lifecycle import join_path
from projects.models import Annotator
from projects.studies import set_language
from tests.support.browsing import check, press
from tests.support.studies import reference

ARABIC = Language("ar")
# How far from the left each of these characters is drawn, where it first occurs in an element.
PLACES = """(element, characters) => [...characters].map((character) => {
  const [range, at] = [new Range(), element.textContent.indexOf(character)];
  range.setStart(element.firstChild, at);
  range.setEnd(element.firstChild, at + 1);
  return range.getBoundingClientRect().x;
})"""


@pytest.fixture
def begin(live, visit):
    def begin(stage, code="ar", **options):
        set_language(stage.study, code, {})
        return visit(live.url + join_path(stage), **options)

    return begin


def test_a_form_is_mirrored_and_takes_arabic_digits(make_form, begin):
    questions = [
        {"key": "score", "kind": "scale", "max": 3},
        {"key": "marks", "kind": "spans"},
        {"key": "amount", "kind": "number", "min": -5},
    ]
    age = {"key": "age", "kind": "number", "prompt": "كم عمرك؟"}
    stage = make_form("id,text\ni,وصل الإبريق متأخرًا\n", questions=questions, questionnaire=[age])
    page = begin(stage)
    page.get_by_label("كم عمرك؟").fill("٣٠")
    press(page, ARABIC("Continue"))
    points = page.get_by_role("radio")
    expect(points).to_have_count(3)
    assert points.first.bounding_box()["x"] > points.last.bounding_box()["x"]
    page.locator(".ask").first.dispatch_event("keydown", {"key": "٢", "code": "Digit2"})
    for key in ("ArrowLeft", "Space", "Space"):
        page.keyboard.press(key)
    page.locator(".ask .amount").fill("-٩")
    page.keyboard.press("Enter")
    error = page.get_by_text(ARABIC("Give a number of at least {min}.", min=-5))
    minus, five = error.evaluate(PLACES, "-5")
    assert minus < five
    check(page)
    page.locator(".ask .amount").fill("-٢٫٥")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=ARABIC("Back"), exact=True)).to_be_visible()
    marks = [{"start": 4, "end": 11, "text": "الإبريق"}]
    assert Judgement.objects.get().answer == {"score": 2, "marks": marks, "amount": -2.5}
    assert Annotator.objects.get().attributes == {"age": "30"}


@pytest.mark.method("commonsense")
def test_the_board_follows_the_arrows_and_an_arabic_keyboard(run, write, begin):
    run("ingest", write("in.jsonl", reference({"شاي": 3, "tea!": 2, "قهوة": 1}, None)), "--study=s")
    stages = [{"key": "answers", "type": "collect"}, {"key": "groups", "type": "cluster"}]
    stages[1]["pregroup"] = False
    run("load", write("study.yaml", json.dumps({"study": "s", "stages": stages})))
    run("advance", "s", "groups")
    page = begin(Stage.objects.get(key="groups"))
    chips = page.locator("button.chip")
    expect(chips.first).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(chips.nth(1)).to_be_focused()
    assert chips.nth(1).bounding_box()["x"] < chips.first.bounding_box()["x"]
    letter, mark = page.get_by_text("tea!").evaluate(PLACES, "t!")
    assert letter < mark
    chips.nth(1).dispatch_event("keydown", {"key": "ى", "code": "KeyN"})
    expect(page.locator('[data-home="1"] .chip span')).to_have_text(["tea!"])


def test_the_longest_phrases_fit_a_phone_and_60_kb(make_stage, begin):
    stage = make_stage(2, consent="May we?")
    for code in ("hi", "ru"):
        page, say = begin(stage, code, phone=True), Language(code)
        page.get_by_role("button", name=say("I consent"), exact=True).click()
        page.get_by_label(say("Your answer")).fill("x")
        press(page, say("Submit"))
        expect(page.get_by_role("button", name=say("Back"))).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        sizes = page.evaluate("performance.getEntries().map((x) => x.decodedBodySize ?? 0)")
        assert 10_000 < sum(sizes) < 60_000
