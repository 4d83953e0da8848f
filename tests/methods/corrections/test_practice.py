"""What an annotator is told after getting a practice correction wrong."""

import json
import re

import pytest

from annotation.models import Stage
from annotation.stages.known_item_changes import copy_as_known_item
from projects.studies import set_language
from tests.support.studies import Person

SOURCE, RIGHT = "She have a cat", "She has a cat."


@pytest.mark.parametrize(
    ("variable", "right", "told"),
    [
        ("text", RIGHT, [RIGHT]),
        ("tokens", RIGHT, ["Dónde hace falta un cambio", "have", "…"]),
        ("tokens", SOURCE, ["Ya es correcta", SOURCE]),
        ("verdict", RIGHT, ["Esto necesita corrección", SOURCE]),
        ("verdict", None, ["No se entiende", SOURCE]),
    ],
)
def test_the_right_answer_is_told_in_the_studys_language(db, run, write, variable, right, told):
    write("sentences.txt", SOURCE)
    stages = [{"key": "sources", "type": "correction", "items": "sentences.txt"}]
    run("load", write("s.yaml", json.dumps({"study": "study", "stages": stages})), "--open")
    stage = Stage.objects.get()
    set_language(stage.study, "es", {})
    copy_as_known_item(stage.items.get(), "practice", [variable], {"text": right}, "")
    html = Person(stage, "learner").give(text=SOURCE if right == RIGHT else "No.")["html"]
    assert re.findall(r'(?:<bdi>|<p class="quiet">)([^<]+)', html) == told
