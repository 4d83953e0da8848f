"""Time and memory of exporting the tables of many judgements, while annotators keep working.

The judgements are simulated, and written straight into the database with their leases. The
annotators go through the real server, on loopback and on the same cores. Needs Linux or macOS.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.filling import fill
from tests.support.installation import Installation
from tests.support.visitor import Visitor

# Each type's keys, its items' column, an answer in SQL from the number n, and one to send.
KINDS: dict[str, tuple[dict[str, Any], str, str, dict[str, Any]]] = {
    "form": (
        {"questions": [{"key": "score", "kind": "scale"}]},
        "text",
        """'{"score": ' || (1 + n % 5) || '}'""",
        {"score": 3},
    ),
    "collect": (
        {},
        "question",
        """'{"answers": ["answer ' || (n % 7 * (n % 11)) || '"]}'""",
        {"answers": ["tea"]},
    ),
}


def annotate(visitor: Visitor, answer: dict[str, Any], done: threading.Event) -> list[float]:
    """Answers twice a second, and returns the seconds that each answer took."""
    waits, (_, reply) = [], visitor.post({})
    while reply["state"] == "task" and not done.wait(0.5):
        start = time.perf_counter()
        status, reply = visitor.post({"lease": reply["lease"], "answer": answer})
        if status != 200:
            raise RuntimeError(f"an answer got {status}: {reply}")
        waits.append(time.perf_counter() - start)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", choices=KINDS, default="form")
    parser.add_argument("--judgements", type=int, default=1_000_000)
    parser.add_argument("--per-item", type=int, default=10)
    parser.add_argument("--annotators", type=int, default=20, help="at work meanwhile")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    options = parser.parse_args()
    keys, column, stored, sent = KINDS[options.type]

    with (
        tempfile.TemporaryDirectory() as name,
        closing(Installation(folder := Path(name), DATABASE_URL=options.database_url)) as site,
    ):
        items = range(options.judgements // options.per_item)
        rows = "".join(f"i{n},Here is the made-up text of item {n}.\n" for n in items)
        (folder / "items.csv").write_text(f"id,{column}\n{rows}", encoding="utf-8")
        stage = {"key": "stage", "type": options.type, "items": "items.csv", **keys}
        stage["per_item"] = options.per_item + 50
        (folder / "s.yaml").write_text(json.dumps({"study": "s", "stages": [stage]}), "utf-8")
        path = json.loads(site.run("load", "s.yaml", "--open", "--json"))["stages"][0]["join_path"]
        fill(site, "s", options.per_item, options.per_item, stored)
        site.serve()
        visitors = [Visitor(site.port, path, f"v{n}") for n in range(options.annotators)]
        for visitor in visitors:
            visitor.join()
        time.sleep(2)  # The job runner is still starting.

        with ThreadPoolExecutor(len(visitors)) as pool:
            done, start = threading.Event(), time.monotonic()
            work = pool.map(lambda visitor: annotate(visitor, sent, done), visitors)
            exporting = site.start("export", "s", "--data-only", "--out", "out")
            _, status, usage = os.wait4(exporting.pid, 0)
            seconds = time.monotonic() - start
            done.set()
            waits = [wait for own in work for wait in own]
        if status:
            raise RuntimeError(site.log.read_text(encoding="utf-8"))
        written = json.loads((folder / "out/study.json").read_bytes())["rows"]
        if not written["judgements"] == written["codings"] >= options.judgements:
            raise RuntimeError(f"the tables are not of one moment: {written}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        size = sum(x.stat().st_size for x in (folder / "out").iterdir()) / 2**20
        print(
            f"{sum(written.values()):,} rows ({size:,.0f} MB) in {seconds:.1f} s, "
            f"{usage.ru_utime + usage.ru_stime:.1f} CPU s and {megabytes:.0f} MB; {len(waits)} "
            f"answers meanwhile, 99% under {statistics.quantiles(waits, n=100)[98] * 1000:.0f} ms"
        )


if __name__ == "__main__":
    main()
