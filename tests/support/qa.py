"""A QAEval study of one document."""

import json

from annotation.models import Stage

REFERENCE = "Nadal beat Federer in Mallorca."
SUMMARIES = {"zebrawood": "The Spaniard defeated Roger Federer.", "quillwort": "It rained."}
QUESTIONS = {"Nadal": "Who won?", "Federer": "Who lost?"}
STEPS = ("choose", "write", "answer", "verify")


def load_qa(run, write, summaries=SUMMARIES, reference=REFERENCE):
    """Returns its four stages, of which the first is open."""
    write("references.json", json.dumps([{"document": "final", "text": reference}]))
    rows = [{"system": x, "document": "final", "text": text} for x, text in summaries.items()]
    write("summaries.json", json.dumps(rows))
    stages = [{"key": x, "type": f"qa_{x}", "per_item": 1} for x in STEPS]
    stages[0] |= {"items": "references.json", "outputs": "summaries.json"}
    run("load", write("study.yaml", json.dumps({"study": "study", "stages": stages})), "--open")
    return [Stage.objects.get(key=x) for x in STEPS]
