"""Puts a codebook, a form and free questions to a real model server on this machine.

It counts the replies that validate, and says nothing about whether they are right.
"""

import argparse
import json
import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from manyvoices.records import JSON
from projects.model_servers.addresses import normalised
from projects.model_servers.client import ChatClient
from projects.model_servers.dialects import RESPONSE_FORMATS
from projects.network_addresses import is_loopback
from tests.support.installation import ROOT, Installation

REVIEWS = ROOT / "methods/labelling/recipes/labelling/reviews.csv"
CODES = [
    {"label": "Quality", "definition": "How well the product is made, or works."},
    {"label": "Price", "definition": "What it cost, or whether it was worth that."},
    {"label": "Delivery", "definition": "When it came, and in what state."},
    {"label": "Service", "definition": "How the shop dealt with the writer."},
]
QUESTIONS = [
    {
        "key": "tone",
        "kind": "scale",
        "prompt": "How does the writer feel?",
        "labels": ["Sad", "Glad"],
    },
    {"key": "sarcasm", "kind": "choice", "prompt": "Is it sarcastic?", "options": ["No", "Yes"]},
    {"key": "topics", "kind": "choices", "options": [x["label"] for x in CODES], "shuffle": True},
]
# Stages on the reviews. These and the recipes have eight items each.
STAGES: dict[str, JSON] = {
    "codes": {"type": "codebook", "codes": CODES},
    "spans": {"type": "codebook", "codes": CODES, "spans": True},
    "ratings": {"type": "form", "questions": QUESTIONS},
}
STUDIES = [*STAGES, "labelling", "commonsense"]


def load(site: Installation, study: str) -> None:
    file = next(ROOT.glob(f"methods/*/recipes/{study}/study.yaml"))
    if study in STAGES:
        (site.folder / REVIEWS.name).write_bytes(REVIEWS.read_bytes())
        stage = {"key": study, "items": REVIEWS.name} | STAGES[study]
        file = site.folder / f"{study}.yaml"
        file.write_text(json.dumps({"study": study, "stages": [stage]}), "utf-8")
    site.run("load", file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="such as http://127.0.0.1:8080")
    parser.add_argument("--model", help="default: the first that the server lists")
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--samples", type=int, default=4)
    parser.add_argument("--response-format", choices=RESPONSE_FORMATS, default="json_schema")
    options = parser.parse_args()
    if not is_loopback(options.url):
        parser.error("the server must be on this machine")
    with ChatClient(normalised(options.url)) as client:
        model = options.model or client.models()[0]

    with TemporaryDirectory() as folder, closing(Installation(Path(folder))) as site:
        settings = ["--concurrency", 1, "--response-format", options.response_format]
        site.run("connect", "local", options.url, "--model", model, *settings)
        order = ["--model", model, "--samples", str(options.samples), "--max-tokens", "300"]
        for study in options.studies:
            load(site, study)
            command = [*site.command, "annotate", study, *order, "--json"]
            done = subprocess.run(command, env=site.env, capture_output=True, encoding="utf-8")
            if not done.stdout:
                raise SystemExit(done.stderr)
            run = json.loads(done.stdout)
            counts = f"{run['requests']} requests, {run['labels']} valid"
            print(f"{study}: {run['state']}, {counts}, failures {run['failures']}", flush=True)


if __name__ == "__main__":
    main()
