"""CPU time and memory of loading many items into a study, while annotators work on it.

The annotators run in this process, and go to loopback only. The figures are those of the whole
`manyvoices load` process, Python's start included. Needs Linux or macOS.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random

from tests.support.installation import Installation
from tests.support.visitor import Visitor

FIRST_ITEMS = 3000
WORDS = [
    "the",
    "of",
    "a",
    "kettle",
    "lamp",
    "arrived",
    "broken",
    "lovely",
    "late",
    "cheap",
    "Grüße",
    "报",
    "007",
    "NA",
    "again",
    "never",
]


def write_study(folder: Path, items: int) -> Path:
    random = Random(0)
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "text", "system", "gold"])
        for number in range(items):
            text = " ".join(random.choices(WORDS, k=30))
            table.writerow([f"i{number}", text, random.choice("abc"), random.randint(1, 5)])
    stage = {"key": "ratings", "type": "form", "items": "items.csv", "per_item": 25}
    questions = [{"key": "tone", "kind": "scale"}]
    study = {"study": "study", "stages": [{**stage, "questions": questions}]}
    (folder / "study.yaml").write_text(json.dumps(study), encoding="utf-8")
    return folder / "study.yaml"


def annotate(visitor: Visitor, loaded: threading.Event, pause: float) -> list[tuple[int, float]]:
    """The status and seconds of each answer."""
    replies = []
    _, reply = visitor.post({})
    while not loaded.wait(pause) and reply.get("state") == "task":
        start = time.perf_counter()
        status, reply = visitor.post({"lease": reply["lease"], "answer": {"tone": 3}})
        replies.append((status, time.perf_counter() - start))
    return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000, help="how many are added")
    parser.add_argument("--annotators", type=int, default=20)
    parser.add_argument("--pause", type=float, default=0.5, help="seconds between answers")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder), DATABASE_URL=options.database_url)) as site,
    ):
        opened = site.run("load", write_study(Path(folder), FIRST_ITEMS), "--open", "--json")
        site.serve()
        path = json.loads(opened)["stages"][0]["join_path"]
        visitors = [Visitor(site.port, path, f"v{n}") for n in range(options.annotators)]
        for visitor in visitors:
            visitor.join()
        file, loaded = write_study(Path(folder), FIRST_ITEMS + options.items), threading.Event()

        with ThreadPoolExecutor(len(visitors)) as pool:
            work = [pool.submit(annotate, visitor, loaded, options.pause) for visitor in visitors]
            start = time.monotonic()
            _, failed, usage = os.wait4(site.start("load", file).pid, 0)
            seconds = time.monotonic() - start
            loaded.set()
        replies = [reply for each in work for reply in each.result()]

        log = site.log.read_text(encoding="utf-8")
        if failed or f"{FIRST_ITEMS + options.items:,} items" not in log:
            raise RuntimeError(log)
        errors = sum(status != 200 for status, _ in replies)
        if len(site.judgements()) != len(replies) - errors:
            raise RuntimeError("the export does not hold exactly the acknowledged answers")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(
            f"{options.items:,} items in {usage.ru_utime + usage.ru_stime:.1f} CPU s "
            f"({seconds:.1f} s in all) and {megabytes:.0f} MB; {len(replies):,} answers meanwhile, "
            f"{errors} errors, longest wait {max(wait for _, wait in replies):.2f} s"
        )


if __name__ == "__main__":
    main()
