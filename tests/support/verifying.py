"""A study in which people write, and others verify what was written."""

import json

from annotation.models import Stage

YES_NO = {"key": "ok", "kind": "choice", "options": ["yes", "no"]}
TABLE = "id,text,secret,gold\ni1,One,hush,x\ni2,Two,hush,x\n"


def load_chain(run, write, table=None, writing=None, then=(), **keys):
    """Opens `writing`, and leaves `check` to be advanced."""
    write("items.csv", table or TABLE)
    first = {"key": "writing", "type": "form", "items": "items.csv", "per_item": 2}
    first |= {"questions": [{"key": "Reply", "kind": "text"}]} | (writing or {})
    check = {"key": "check", "type": "form", "from": "writing", "show": ["text", "reply"]}
    check |= {"questions": [YES_NO], "per_item": 1} | keys
    study = {"study": "study", "stages": [first, check, *then]}
    run("load", write("study.yaml", json.dumps(study)), "--open")
    return Stage.objects.get(key="writing"), Stage.objects.get(key="check")


def work(person, answer):
    """Answers every task by `answer(texts)`, and returns the texts that were shown, sorted."""
    met, reply = [], person.post()
    while reply["state"] == "task":
        met.append([x.get("text") for x in reply["shown"]["fields"]])
        reply = person.post(lease=reply["lease"], answer=answer(met[-1]))
    return sorted(met)


def write_as(person, name):
    return work(person, lambda texts: {"Reply": f"{texts[0]} by {name}"})


def verify(person, accepts=lambda reply: True):
    """Returns the replies that they were shown."""
    return [x[-1] for x in work(person, lambda x: {"ok": "yes" if accepts(x[-1]) else "no"})]
