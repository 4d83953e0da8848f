"""How long an erasure takes in a large simulated study, and how long an annotator waits."""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.exporting import KINDS
from benchmarks.filling import fill
from tests.support.installation import Installation
from tests.support.visitor import Visitor

PER_ITEM, CROWD = 10, 5000
_ERASE = """
import time
from annotation.erasure.erase_person import erase
from projects.models import Annotator

start = time.monotonic()
erase(Annotator.objects.get(pseudonym="made-up-1234"), with_answers=True)
print(time.monotonic() - start)
"""
_REBUILD = """
import time
from annotation.erasure.sqlite_files import scrub

start = time.monotonic()
scrub(alone=True)
print(time.monotonic() - start)
"""


def measure(label: str, site: Installation, visitor: Visitor, code: str) -> None:
    """Runs the code while somebody answers in another study."""
    waits, task = [], visitor.post({})[1]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(site.run, "shell", "--no-imports", "-c", code)
        while not running.done():
            start = time.monotonic()
            _, task = visitor.post({"lease": task["lease"], "answer": {"answers": ["tea"]}})
            waits.append(time.monotonic() - start)
            time.sleep(0.05)
    seconds = float(running.result())
    print(f"{label}: {seconds:.1f} s. The longest of {len(waits)} waits: {max(waits):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgements", type=int, default=1_000_000)
    keys, column, stored, _ = KINDS["form"]
    items = range(parser.parse_args().judgements // PER_ITEM)

    with tempfile.TemporaryDirectory() as name, closing(Installation(folder := Path(name))) as site:
        rows = "".join(f"i{n},Here is the made-up text of item {n}.\n" for n in items)
        (folder / "items.csv").write_text(f"id,{column}\n{rows}", encoding="utf-8")
        stage = {"key": "stage", "type": "form", "items": "items.csv", "per_item": PER_ITEM, **keys}
        (folder / "s.yaml").write_text(json.dumps({"study": "s", "stages": [stage]}), "utf-8")
        site.run("load", "s.yaml", "--open")
        fill(site, "s", PER_ITEM, CROWD, stored)
        join_path = site.load_questions(20_000, "other")
        site.serve()
        print(f"{(folder / 'home/manyvoices.sqlite3').stat().st_size / 2**20:.0f} MB in SQLite")
        with closing(Visitor(site.port, join_path, "somebody")) as visitor:
            visitor.join()
            measure("erasing one person with their answers", site, visitor, _ERASE)
            measure("rebuilding the file, if it did not wait", site, visitor, _REBUILD)


if __name__ == "__main__":
    main()
