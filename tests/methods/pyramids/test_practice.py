"""What an annotator is told after getting a practice task wrong."""

import json
import re

from annotation.languages import Language
from annotation.models import Judgement, Stage
from annotation.stages.known_item_changes import copy_as_known_item
from projects.studies import set_language
from tests.support.studies import Person

TEXTS, SUMMARY = ["It rains, and the ferry stops.", "So the ferry stops."], "No ferry. A cat."


def parts(text, words):
    return [{"start": text.index(words), "end": text.index(words) + len(words), "text": words}]


def unit(words):
    own = [{"reference": n, "parts": parts(x, words)} for n, x in enumerate(TEXTS) if words in x]
    return {"label": words, "contributors": own}


def taught(key, right, wrong):
    stage = Stage.objects.get(key=key)
    Person(stage, "expert").give(**right)
    first = Judgement.objects.get(round__stage=stage)
    copy_as_known_item(
        stage.items.get(), "practice", list(stage.task_type.variables()), first.answer, ""
    )
    html = Person(stage, "learner").give(**wrong)["html"]
    return re.findall(r'(?:<bdi>|<p class="quiet">)([^<]+)', html)


def test_the_right_answer_is_listed_under_translated_headings(db, run, write):
    write("r.json", json.dumps([{"document": "d", "text": x} for x in TEXTS]))
    write("s.json", json.dumps([{"document": "d", "text": SUMMARY}]))
    stages = [
        {"key": "pyramids", "type": "pyramid", "items": "r.json", "outputs": "s.json"},
        {"key": "marks", "type": "marking", "from": "pyramids"},
        {"key": "lite", "type": "presence", "from": "pyramids"},
    ]
    stages = [x | {"per_item": 2} for x in stages]
    run("load", write("s.yaml", json.dumps({"study": "study", "stages": stages})), "--open")
    set_language(Stage.objects.first().study, "es", {})
    say, units = Language("es"), [unit("It rains"), unit("the ferry stops")]
    assert taught("pyramids", {"units": units}, {"units": units[:1]}) == [
        say("Words in units of weight {n}", n=2),
        *["the ferry stops"] * 2,
    ]

    run("advance", "study", "marks")
    ferry, cat = ({"unit": "1", "parts": parts(SUMMARY, x)} for x in ("No ferry", "A cat"))
    assert taught("marks", {"pieces": [ferry]}, {"pieces": [cat | {"unit": "2"}]}) == [
        *(say("The units that the summary has"), "1. the ferry stops"),
        *(say("The words to mark"), "No ferry"),
    ]

    run("advance", "study", "lite")
    right, wrong = ({"present": {"1": x, "2": not x}} for x in (True, False))
    assert taught("lite", right, wrong) == ["Presente", "the ferry stops", "Ausente", "It rains"]
