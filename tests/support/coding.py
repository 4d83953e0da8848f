"""A small coding study whose texts say which codes they should get."""

import json

from annotation.model_annotators import runs
from annotation.models import Stage
from annotation.stages.items import active_items
from tests.support.studies import Person

CODES = [
    {"label": "Travel", "key": "travel", "codable": False, "codes": ["bus", "tram", "parking"]},
    "noise",
]
WORDS = ("bus", "tram", "parking", "noise")


def load_coding(run, write, items=8, opened=True, **keys):
    """Item n is about WORDS[n % 4]."""
    rows = "".join(f"i{n},Remark {n} on {WORDS[n % 4]}\n" for n in range(items))
    write("items.csv", f"id,text\n{rows}")
    stage = {"key": "coding", "type": "codebook", "items": "items.csv", "codes": CODES}
    study = {"study": "study", "stages": [stage | {"sealed": 0} | keys]}
    run("load", write("study.yaml", json.dumps(study)), *["--open"] * opened)
    return Stage.objects.get(study__key="study")


def right(text):
    return [word for word in WORDS if word in text]


def code_all(stage, name, codes=lambda text, shown: right(text), **more):
    """Codes until no task is left, and returns what was shown, by text."""
    person, met = Person(stage, name, SESSION_ID=f"of-{name}"), {}
    reply = person.post()
    while reply["state"] == "task":
        met[text := reply["shown"]["fields"][0]["text"]] = reply["shown"]
        answer = {"codes": codes(text, reply["shown"]), **more}
        reply = person.post(lease=reply["lease"], answer=answer)
    return met


def label_all(stage, codes=right, scope="all", **order):
    """A finished run with these labels, as if a model had given them."""
    run = runs.create(stage, runs.RunOptions(scope=scope, **order))
    items = active_items(stage).filter(**{"pk__in": run.items} if run.items else {})
    runs.store_labels(run, [(x.pk, 0, {"codes": codes(x.fields["text"])}) for x in items])
    runs.finish(run)
    return run


def change(client, stage, button, key=None, **fields):
    """Sends one of the forms on a code's page, and returns the page that follows."""
    stage.refresh_from_db()
    data = {"base": stage.protocol.version, "reason": "Because.", button: "", **fields}
    path = "/studies/study/stages/coding/codebook/code/"
    page = client.post(path, data, follow=True, query_params={"key": key} if key else {})
    stage.refresh_from_db()
    return page
